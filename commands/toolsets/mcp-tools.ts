import { isDeepStrictEqual } from "node:util";
import { AGENT } from "../../domain/event.ts";
import { LIMITS } from "../../domain/limits.ts";
import { type McpStatus, sameDefinition } from "../../domain/mcp/types.ts";
import type { ToolResult } from "../../domain/tools/result.ts";
import type { CallContext } from "../agent/habitat-tools.ts";
import type { Conversation } from "../conversation.ts";
import { placeOf } from "../project/sync.ts";
import type { Services } from "../services.ts";
import { consentsAt, serversOf, syncServers } from "./mcp-servers.ts";
import { fitTogether, isLoaded, loadedToolsets, mcpSetName, toolsetsOf } from "./table.ts";

/** Longer than the outpost waits for a server that is starting. */
const PATIENCE_MS = 4000;

/** Only spares the outpost from sending the same tools at every step. */
const lastReport = new WeakMap<Conversation, string>();

/** Tells the user of those `topics` that are new to this conversation. */
function tellOnce(
  conversation: Conversation,
  topics: [key: string, detail: string][],
  text: (details: string) => string,
) {
  const fresh = topics.filter(([key]) => !conversation.knowledge.mcpTopics.has(key));
  if (fresh.length === 0 || conversation.state.parent) return;
  conversation.record(
    AGENT,
    { type: "McpTopicsRaised", data: { keys: fresh.map(([key]) => key) } },
    { type: "NoticeAdded", data: { audience: "user", text: text(fresh.map(([, detail]) => detail).join(", ")) } },
  );
}

const remove = (conversation: Conversation, server: string) =>
  conversation.record(AGENT, { type: "McpToolsRemoved", data: { server } });

function register(conversation: Conversation, status: McpStatus): void {
  const { name: server, definitionHash, state, error, tools, dropped } = status;
  const tell = (topic: string, text: string) =>
    tellOnce(
      conversation,
      [[`${topic}:${server}:${definitionHash}`, server]],
      (name) => `The MCP server "${name}" ${text}`,
    );
  if (error && state !== "BLOCKED") tell("failed", `failed. ${error}`);
  if (dropped.length > 0) tell("dropped", `has tools that were left out. ${dropped.join("; ")}.`);

  const recorded = conversation.knowledge.mcpToolsets.get(server);
  if (!tools?.length) {
    const comingBack = !tools && state === "STARTING" && recorded?.definitionHash === definitionHash;
    if (recorded && !comingBack) remove(conversation, server);
    return;
  }
  const data = { server, definitionHash, tools };
  if (isDeepStrictEqual(recorded, data)) return;
  conversation.record(AGENT, { type: "McpToolsRegistered", data });
  const set = toolsetsOf(conversation).find(({ name }) => name === mcpSetName(server));
  if (!set || isLoaded(conversation, set)) return;
  if (fitTogether([...loadedToolsets(conversation), set], LIMITS.eagerToolBytes)) {
    conversation.record(AGENT, { type: "ToolsetLoaded", data: { name: set.name } });
  }
}

/** Before a request, records the tools that trusted servers have now. Without its outpost, the known ones stay. */
export async function refreshMcpTools(services: Services, conversation: Conversation, signal: AbortSignal) {
  const { project, mcpToolsets } = conversation.knowledge;
  const place = (project?.mcpServers.length || mcpToolsets.size > 0) && placeOf(conversation);
  if (!place) return;
  const consents = await consentsAt(services, place);
  const awaiting = (project?.mcpServers ?? []).filter(
    ({ name: server, definitionHash, problem }) =>
      !problem && !consents.some((consent) => sameDefinition(consent, { server, definitionHash })),
  );
  tellOnce(
    conversation,
    awaiting.map(({ name, definitionHash }) => [`consent:${name}:${definitionHash}`, name]),
    (names) => `These MCP servers await your consent, and start only once you trust them: ${names}.`,
  );
  for (const recorded of [...mcpToolsets.values()]) {
    if (consents.some((consent) => sameDefinition(consent, recorded))) continue;
    remove(conversation, recorded.server);
    lastReport.delete(conversation);
  }
  if (consents.length === 0) return;

  const over = new AbortController();
  const timer = setTimeout(() => over.abort(), PATIENCE_MS);
  const report = await Promise.race([
    syncServers(services, place, { patient: true, known: lastReport.get(conversation) }).catch(() => null),
    conversation.until(() => false, signal, over.signal),
  ]).finally(() => {
    clearTimeout(timer);
    over.abort();
  });
  if (!report) return;
  for (const server of [...mcpToolsets.keys()]) {
    if (!report.servers.some(({ name }) => name === server)) remove(conversation, server);
  }
  for (const status of report.servers) register(conversation, status);
  lastReport.set(conversation, report.fingerprint);
}

export async function mcpStatus(_: unknown, { services, conversation }: CallContext): Promise<ToolResult> {
  const lines = (await serversOf(services, conversation)).flatMap((status) => {
    const { name, transport, source, state, error, tools = [], dropped } = status;
    const waiting = !conversation.knowledge.loadedToolsets.has(mcpSetName(name));
    return [
      `${name} (${transport}, ${source}): ${state.toLowerCase()}`,
      state === "UNTRUSTED" && "  It starts once the user trusts it.",
      error && `  ${error}`,
      tools.length > 0 && `  Tools: ${tools.map((tool) => tool.name).join(", ")}`,
      tools.length > 0 && waiting && `  Get them with toolset_load: ${mcpSetName(name)}`,
      dropped.length > 0 && `  Left out: ${dropped.join("; ")}`,
    ].filter(Boolean);
  });
  return { ok: true, output: lines.join("\n") || "This project has no MCP servers." };
}
