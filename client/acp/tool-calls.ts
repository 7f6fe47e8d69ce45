import { resolve } from "node:path";
import type { ToolCall, ToolCallContent, ToolCallStatus, ToolKind } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { plainText } from "../../domain/text.ts";
import { findTool } from "../../domain/tools/catalogue.ts";
import type { FileEdit } from "../../domain/tools/result.ts";
import type { ToolItem } from "../../domain/transcript/items.ts";
import { describeCall } from "../../domain/transcript/plain-text.ts";
import { type DiffRow, diffRows } from "../api/diff-rows.ts";
import { verbOf } from "../api/tool-verbs.ts";

/** Each update replaces a call's content whole, so running output is sent by its tail. */
const LIVE_TAIL = 8000;

const KINDS: Record<string, ToolKind> = {
  file_list: "read",
  file_read: "read",
  agents_md_read: "read",
  project_context: "read",
  skill_load: "read",
  file_search: "search",
  note_search: "search",
  lsp_definition: "search",
  lsp_references: "search",
  lsp_symbols: "search",
  lsp_hover: "read",
  lsp_outline: "read",
  lsp_diagnostics: "read",
  terminal_run: "execute",
  terminal_process: "execute",
  web_fetch: "fetch",
  todo_write: "think",
};

const optional = z.string().optional().catch(undefined);
const lineNumber = z
  .int()
  .min(1)
  .max(2 ** 31)
  .optional()
  .catch(undefined);
const fileArguments = z
  .object({
    path: optional,
    to: optional,
    old_string: optional,
    new_string: optional,
    content: optional,
    line: lineNumber,
    offset: lineNumber,
  })
  .catch({});

/** A code block that no backticks in the text can close, since editors read content as Markdown. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text.replace(/\n$/, "")}\n${fence}`;
}

export const verbatim = (text: string): ToolCallContent => ({
  type: "content",
  content: { type: "text", text: fenced(plainText(text)) },
});

function kindOf(name: string, to: string | undefined): ToolKind {
  if (name === "file_move") return to ? "move" : "delete";
  if (Object.hasOwn(KINDS, name)) return KINDS[name] as ToolKind;
  return findTool(name)?.effect === "edit" ? "edit" : "other";
}

/** What is known of a call before it has run. */
export function describeTool(root: string, toolCallId: string, name: string, args: unknown): ToolCall {
  const { path, to, line, offset } = fileArguments.parse(findTool(name) && args);
  const locations = [path, to].flatMap((each) => (each ? [{ path: resolve(root, each), line: line ?? offset }] : []));
  const kind = kindOf(name, to);
  const title = plainText(describeCall(kind === "delete" ? "Delete" : verbOf(name)[0], args));
  return { toolCallId, title, kind, locations, rawInput: args };
}

/** The change that a call would make, for whoever is asked to approve it. */
export function proposedDiff(root: string, name: string, args: unknown): ToolCallContent[] {
  const { path, old_string: oldText, new_string, content } = fileArguments.parse(findTool(name) && args);
  const newText = new_string ?? content;
  return path && newText !== undefined ? [{ type: "diff", path: resolve(root, path), oldText, newText }] : [];
}

/** The log holds hunks rather than whole files, so each side is the hunks' lines. */
function diffOf(root: string, edit: FileEdit): ToolCallContent[] {
  if (edit.kind !== "content") return [];
  const rows = diffRows(edit.diff);
  const without = (other: DiffRow["kind"]) =>
    rows
      .filter(({ kind, text }) => kind !== other && !(kind === "note" && text.startsWith("No newline")))
      .map(({ kind, text }) => `${kind === "note" ? `⋯ ${text}`.trim() : text}\n`)
      .join("");
  const oldText = edit.before === null ? null : without("added");
  return [{ type: "diff", path: resolve(root, edit.path), oldText, newText: without("removed") }];
}

function statusOf({ state, result }: ToolItem): ToolCallStatus {
  if (result) return result.ok ? "completed" : "failed";
  return state === "running" ? "in_progress" : "pending";
}

export function toolProgress(root: string, item: ToolItem): Pick<ToolCall, "toolCallId" | "status" | "content"> {
  const output = item.result?.output ?? item.live.slice(-LIVE_TAIL).toWellFormed();
  const diffs = (item.result?.edits ?? []).flatMap((edit) => diffOf(root, edit));
  return { toolCallId: item.callId, status: statusOf(item), content: output ? [...diffs, verbatim(output)] : diffs };
}
