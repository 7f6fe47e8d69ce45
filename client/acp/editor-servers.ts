import { visibleText } from "../../domain/visible-text.ts";
import type { HabitatConnection } from "../api/connection.ts";
import { MCP_SERVERS } from "../api/project.ts";
import { fenced } from "./tool-calls.ts";

/** What to tell the user of the editor's MCP servers that the project, once it is read, does not define too. */
export async function notStarted(
  names: readonly string[],
  habitat: HabitatConnection,
  conversationId: string,
  projectRead: Promise<unknown>,
): Promise<string | undefined> {
  if (names.length === 0) return undefined;
  const defined = await projectRead
    .then(async () => (await habitat.request(MCP_SERVERS, { conversationId })).mcpServers)
    .catch(() => []);
  const missing = names.filter((name) => !defined.some((server) => server.name === name));
  if (missing.length === 0) return undefined;
  return [
    "Anima did not start these MCP servers from the editor's settings:",
    fenced(missing.map((name) => visibleText(name)).join("\n")),
    "To use one, define it in the project's `.mcp.json` or in `~/.agents/mcp.json`, then send `/mcp trust NAME`.",
  ].join("\n\n");
}
