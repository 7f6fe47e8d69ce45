import stringWidth from "string-width";
import type { FileEdit } from "../../../domain/tools/result.ts";
import type { ToolItem } from "../../../domain/transcript/items.ts";
import { callSubject } from "../../../domain/transcript/plain-text.ts";
import { visibleText } from "../../../domain/visible-text.ts";
import { diffRows } from "../../api/diff-rows.ts";
import { bold, chop, cyan, dim, green, hang, red, safe, shorten, untab, wrap, yellow } from "./style.ts";

const OUTPUT_ROWS = 6;
const DIFF_ROWS = 40;
const SHOWN_EDITS = 5;
/** Enough of a running command's output to fill its rows. */
const LIVE_TAIL = 4000;
/** The heading says this. */
const EXIT_LINE = /\[exit code -?\d+\]\s*$/;

const VERBS = new Map(
  Object.entries({
    file_read: "Read",
    file_list: "List",
    file_search: "Search",
    file_patch: "Edit",
    file_write: "Write",
    file_move: "Move",
    terminal_run: "Run",
    terminal_process: "Process",
    web_fetch: "Fetch",
    todo_write: "Update the plan",
    ask_user: "Ask",
    skill_load: "Skill",
    subagent_run: "Subagent",
    note_create: "Write a note",
    note_search: "Search notes",
  }),
);

const shown = (text: string): string => untab(visibleText(text));
const oneLine = (text: string): string => shown(text.slice(0, 1000)).replaceAll("\n", " ⏎ ");
const more = (count: number, what: string): string[] => (count > 0 ? [dim(`… ${count} ${what}`)] : []);
const counts = (edit: FileEdit): string =>
  edit.kind === "move" ? "" : `${green(`+${edit.additions}`)} ${red(`-${edit.deletions}`)}`;

function outcome({ state, result, resolution, subagentId }: ToolItem): string {
  if (state === "approval") return yellow("needs approval");
  if (state === "question") return yellow("needs an answer");
  if (!result) return "";
  // A subagent goes on after one of its calls is denied.
  if (resolution?.decision === "deny" && !subagentId) return yellow("denied");
  if (result.interrupted) return yellow("interrupted");
  if (result.exitCode !== undefined) return (result.exitCode ? red : dim)(`exit ${result.exitCode}`);
  const [edit, ...others] = result.edits ?? [];
  return edit && others.length === 0 ? counts(edit) : "";
}

function heading(item: ToolItem, width: number, expanded: boolean): string[] {
  const { result } = item;
  const mark = result ? (result.ok && !result.exitCode ? green("✓") : red("✗")) : cyan("●");
  const verb = bold(VERBS.get(item.name) ?? oneLine(item.name).replace(/^mcp_/, "MCP "));
  const end = outcome(item);
  const room = width - 5 - stringWidth(verb + end);
  const subject = expanded ? shown(callSubject(item.args)) : shorten(oneLine(callSubject(item.args)), room);
  return hang(`${mark} `, chop([verb, subject].filter(Boolean).join(" ") + (end && `  ${end}`), width - 2));
}

function diff(edit: FileEdit, width: number, expanded: boolean): string[] {
  if (edit.kind === "move" || (edit.after === null && !expanded)) return [];
  const all = diffRows(edit.diff);
  const rows = expanded ? all : all.slice(0, DIFF_ROWS);
  const digits = String(rows.reduce((most, row) => Math.max(most, row.after ?? row.before ?? 0), 0)).length;
  const lines = rows.flatMap(({ kind, text, before, after }) => {
    if (kind === "note") return dim(shorten(oneLine(text) || "⋮", width));
    const [sign, paint] = kind === "same" ? [" ", String] : kind === "added" ? ["+", green] : ["-", red];
    const room = width - digits - 3;
    const code = chop(expanded ? shown(text) : shorten(shown(text), 3 * room), room);
    return hang(
      `${dim(String(after ?? before).padStart(digits))} ${paint(sign)} `,
      code.map((row) => paint(row)),
    );
  });
  return [...lines, ...more(all.length - rows.length, "more lines")];
}

function output({ name, live, result }: ToolItem, width: number, expanded: boolean): string[] {
  const command = name.startsWith("terminal_");
  const quiet = result?.ok && !command && !/^(mcp_|subagent_run$|ask_user$)/.test(name);
  if (quiet && !expanded) return [];
  const text = safe(result?.output ?? live.slice(-LIVE_TAIL))
    .replace(EXIT_LINE, "")
    .trimEnd();
  if (!text) return [];
  if (expanded) return chop(text, width);
  const lines = text.split("\n");
  if (result && !command) {
    const rows = wrap(shorten(lines.slice(0, OUTPUT_ROWS).join("\n"), OUTPUT_ROWS * width), width);
    return [...rows.map(dim), ...more(lines.length - OUTPUT_ROWS, "more lines")];
  }
  const rows = lines.slice(-OUTPUT_ROWS).map((line) => dim(shorten(line, width)));
  return [...(result ? more(lines.length - OUTPUT_ROWS, "earlier lines") : []), ...rows];
}

export function toolRows(item: ToolItem, width: number, expanded: boolean): string[] {
  const edits = item.result?.edits ?? [];
  const listed = expanded ? edits : edits.slice(0, SHOWN_EDITS);
  const room = width - 4;
  const named = edits.length > 1 || !item.name.startsWith("file_");
  const body = [
    ...(item.subagentId ? [dim(shorten(`conversation ${oneLine(item.subagentId)}`, room))] : []),
    ...output(item, room, expanded),
    ...listed.flatMap((edit) => [
      ...(named ? chop(`${oneLine(edit.path)} ${counts(edit)}`, room) : []),
      ...diff(edit, room, expanded),
    ]),
    ...more(edits.length - listed.length, "more files"),
  ];
  return [...heading(item, width, expanded), ...body.map((row) => `  ${dim("│")} ${row}`)];
}

/** Every argument, whole, with nothing invisible: this is what the user agrees to. */
export function renderApproval(item: ToolItem, width: number): string[] {
  const { approval } = item;
  if (!approval) return [];
  const { name, args } = approval.via ?? item;
  const fields = Object.entries(args ?? {}).map(([key, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return name === "terminal_run" && key === "command" ? `$ ${text}` : `${key}: ${text}`;
  });
  const grants = approval.grants.map(({ pattern }) => pattern).join(", ");
  return [
    ...wrap(bold(yellow(shown(approval.reason))), width),
    ...(approval.via ? wrap(dim(`The subagent asks to use ${shown(name)}`), width) : []),
    ...chop(shown(fields.join("\n")), width - 2).map((row) => `  ${row}`),
    ...(grants ? wrap(dim(`"Always" allows, in this workspace: ${shown(grants)}`), width) : []),
  ];
}
