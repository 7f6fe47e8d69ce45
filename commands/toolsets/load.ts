import { AGENT } from "../../domain/event.ts";
import { LIMITS } from "../../domain/limits.ts";
import { failure, type ToolResult } from "../../domain/tools/result.ts";
import type { CallContext } from "../agent/habitat-tools.ts";
import type { Conversation } from "../conversation.ts";
import { refreshMcpTools } from "./mcp-tools.ts";
import { fitTogether, isLoaded, loadedToolsets, mcpSetName, type Toolset, toolsetsOf } from "./table.ts";

const REFUSED = ["file", "shell"];

function describe(conversation: Conversation, sets: Toolset[]): string {
  const line = (set: Toolset) =>
    `${set.name}${isLoaded(conversation, set) ? " (loaded)" : ""}: ${set.tools.map(({ name }) => name).join(", ")}`;
  return sets.map(line).join("\n") || "There are no optional toolsets.";
}

export async function loadToolsets(
  { toolsets: names = [] }: { toolsets?: string[] },
  { services, conversation, signal }: CallContext,
): Promise<ToolResult> {
  const refused = names.find((name) => REFUSED.includes(name));
  if (refused) {
    return failure(`The Habitat has no "${refused}" toolset. Files and commands are only on a workspace's outpost.`);
  }
  await refreshMcpTools(services, conversation, signal);
  const sets = toolsetsOf(conversation);
  const { project, mcpToolsets } = conversation.knowledge;
  const hint =
    (project?.mcpServers.length ?? 0) > mcpToolsets.size ? "\nSee project_mcp_status for other MCP servers." : "";
  if (names.length === 0) return { ok: true, output: describe(conversation, sets) + hint };
  const find = (name: string) =>
    sets.find((set) => set.name === name) ?? sets.find((set) => set.name === mcpSetName(name));
  const unknown = names.find((name) => !find(name));
  if (unknown !== undefined)
    return failure(`There is no toolset named ${unknown}.\n${describe(conversation, sets)}${hint}`);
  const wanted = [...new Set(names.flatMap((name) => find(name) ?? []))];
  const fresh = wanted.filter((set) => !isLoaded(conversation, set));
  if (!fitTogether([...loadedToolsets(conversation), ...fresh])) {
    const limit = `${LIMITS.optionalTools} optional tools in ${LIMITS.optionalToolBytes / 1024} KiB`;
    return failure(`Not loaded: a conversation may have ${limit}. Load fewer sets, or give the task to a subagent.`);
  }
  for (const { name } of fresh) conversation.record(AGENT, { type: "ToolsetLoaded", data: { name } });
  return { ok: true, output: `Usable from the next step:\n${describe(conversation, wanted)}` };
}
