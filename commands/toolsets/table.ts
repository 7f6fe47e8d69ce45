import { LIMITS } from "../../domain/limits.ts";
import type { McpToolset } from "../../domain/mcp/types.ts";
import { byteLength } from "../../domain/text.ts";
import { type ToolContract, toolSpec } from "../../domain/tools/contract.ts";
import { LSP_TOOLS } from "../../domain/tools/lsp.ts";
import { mcpContracts } from "../../domain/tools/mcp.ts";
import type { Conversation } from "../conversation.ts";

export interface Toolset {
  name: string;
  tools: ToolContract[];
  /** What its tools add to a request. */
  bytes: number;
}

export const toolset = (name: string, tools: ToolContract[]): Toolset => ({
  name,
  tools,
  bytes: byteLength(JSON.stringify(tools.map(toolSpec))),
});

export const mcpSetName = (server: string): string => `mcp_${server}`;

const made = new WeakMap<McpToolset, Toolset>();

function mcpToolset(recorded: McpToolset): Toolset {
  const set = made.get(recorded) ?? toolset(mcpSetName(recorded.server), mcpContracts(recorded));
  made.set(recorded, set);
  return set;
}

/** Measured only once it is wanted. */
let lspBytes: number | undefined;
const LSP: Toolset = {
  name: "lsp",
  tools: LSP_TOOLS,
  get bytes() {
    lspBytes ??= toolset(this.name, this.tools).bytes;
    return lspBytes;
  },
};

/** Where optional toolsets come from. Each reads only what the conversation has recorded. */
const SOURCES: ((conversation: Conversation) => Toolset[])[] = [
  ({ knowledge }) => [...knowledge.mcpToolsets.values()].map(mcpToolset),
  ({ state }) => (state.workspace ? [LSP] : []),
];

export const toolsetsOf = (conversation: Conversation): Toolset[] =>
  SOURCES.flatMap((source) => source(conversation)).sort((a, b) => (a.name < b.name ? -1 : 1));

export const isLoaded = ({ knowledge }: Conversation, { name }: Toolset): boolean => knowledge.loadedToolsets.has(name);

export const loadedToolsets = (conversation: Conversation): Toolset[] =>
  toolsetsOf(conversation).filter((set) => isLoaded(conversation, set));

export const fitTogether = (sets: Toolset[], maxBytes: number = LIMITS.optionalToolBytes): boolean =>
  sets.reduce((sum, { bytes }) => sum + bytes, 0) <= maxBytes &&
  sets.reduce((sum, { tools }) => sum + tools.length, 0) <= LIMITS.optionalTools;

/** A repeated name would fail the whole request. */
export function optionalTools(conversation: Conversation): ToolContract[] {
  const tools = loadedToolsets(conversation).flatMap((set) => set.tools);
  return [...new Map(tools.map((tool) => [tool.name, tool])).values()].slice(0, LIMITS.optionalTools);
}
