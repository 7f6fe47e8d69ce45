import { z } from "zod";
import type { McpToolset } from "../mcp/types.ts";
import { defineTool, type ToolContract } from "./contract.ts";

export const projectMcpStatus = defineTool({
  name: "project_mcp_status",
  description: "Show the state and errors of the project's MCP servers.",
  place: "habitat",
  effect: "read",
  input: z.strictObject({}),
});

export const toolsetLoad = defineTool({
  name: "toolset_load",
  description:
    "Add optional tools: `lsp` (references, types, rename) or an MCP server's. Without `toolsets`, list the sets.",
  place: "habitat",
  effect: "session",
  input: z.strictObject({ toolsets: z.array(z.string()).optional() }),
});

/** The server checks its own arguments. */
const anyArguments = z.looseObject({});

/** Whatever a server says of its tools, they may do anything. */
export const mcpContracts = ({ server, definitionHash, tools }: McpToolset): ToolContract[] =>
  tools.map(({ tool, ...spec }) => ({
    ...spec,
    place: "outpost",
    effect: "execute",
    input: anyArguments,
    mcp: { server, definitionHash, tool },
  }));
