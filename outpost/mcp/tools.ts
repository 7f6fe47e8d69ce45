import { hash } from "node:crypto";
import { z } from "zod";
import { messageOf } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import { normaliseSchema } from "../../domain/mcp/schema.ts";
import type { McpTool } from "../../domain/mcp/types.ts";
import { byteLength, clip } from "../../domain/text.ts";
import type { ToolResult } from "../../domain/tools/result.ts";
import { byName } from "../files/output.ts";

const MAX_NAME = 64;
const MAX_DROPPED = 20;

const safe = (name: string) => name.replace(/[^\w-]/g, "_");
const prefixOf = (server: string) => `mcp_${safe(server)}_`;

/**
 * Of several tools with a claim to one plain name, it goes to the one that is spelt so, on the server with the longest
 * prefix. That depends on which `servers` are configured and never on which run, so a name keeps its meaning.
 */
export function aliasOf(server: string, tool: string, servers: readonly string[], tools: readonly string[]): string {
  const plain = prefixOf(server) + safe(tool);
  const outranks = (other: string) =>
    prefixOf(other) === prefixOf(server) ? safe(server) !== server : prefixOf(other).length > prefixOf(server).length;
  const taken =
    servers.some((other) => other !== server && plain.startsWith(prefixOf(other)) && outranks(other)) ||
    (safe(tool) !== tool && tools.some((other) => other !== tool && safe(other) === safe(tool)));
  if (!taken && plain.length <= MAX_NAME) return plain;
  const suffix = `_${hash("sha256", JSON.stringify([server, tool])).slice(0, 8)}`;
  return (prefixOf(server.slice(0, 24)) + safe(tool)).slice(0, MAX_NAME - suffix.length) + suffix;
}

const listedTool = z.object({
  name: z.string().min(1).max(256),
  description: z.string().catch(""),
  inputSchema: z.unknown().optional(),
  execution: z.object({ taskSupport: z.string() }).optional().catch(undefined),
});

export interface ToolList {
  /** Without their aliases. */
  tools: Omit<McpTool, "name">[];
  dropped: string[];
}

/** What a server listed, in a stable order. One bad tool costs no other its place. */
export function usableTools(listed: readonly unknown[]): ToolList {
  const parsed = listed.flatMap((each) => listedTool.safeParse(each).data ?? []);
  const list: ToolList = {
    tools: [],
    dropped: parsed.length < listed.length ? [`${listed.length - parsed.length} without a usable name`] : [],
  };
  let room = LIMITS.optionalToolBytes;
  for (const { name, description, inputSchema, execution } of parsed.sort((a, b) => byName(a.name, b.name))) {
    if (list.tools.at(-1)?.tool === name) continue;
    try {
      if (execution?.taskSupport === "required") throw new Error("it runs only as an MCP task");
      const tool = {
        tool: name,
        description: clip(description, 4000).toWellFormed() || name,
        parameters: normaliseSchema(inputSchema),
      };
      const size = byteLength(JSON.stringify({ name: "".padEnd(MAX_NAME), ...tool }));
      if (size > room || list.tools.length === LIMITS.optionalTools) throw new Error("no more tools fit in a request");
      room -= size;
      list.tools.push(tool);
    } catch (error) {
      list.dropped.push(`${name}: ${messageOf(error)}`);
    }
  }
  const more = list.dropped.splice(MAX_DROPPED).length;
  if (more > 0) list.dropped.push(`and ${more} more`);
  return list;
}

const optionalText = z.string().optional().catch(undefined);
const resource = z.object({ text: optionalText, uri: optionalText, mimeType: optionalText });

export const callResult = z.object({
  content: z.array(resource.extend({ type: z.string(), resource: resource.optional() })).default([]),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().nullish(),
});

export function resultText({ content, structuredContent, isError }: z.infer<typeof callResult>): ToolResult {
  const parts = content.map((part) => {
    const { text, uri, mimeType } = part.resource ?? part;
    return text ?? `[${[part.type, uri, mimeType].filter(Boolean).join(" ")}: content not shown]`;
  });
  if (structuredContent && !content.some(({ type }) => type === "text")) parts.push(JSON.stringify(structuredContent));
  return { ok: !isError, output: parts.join("\n") };
}
