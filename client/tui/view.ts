import { hostname } from "node:os";
import stringWidth from "string-width";
import { statusOf } from "../../domain/conversation/state.ts";
import { formatCost, formatTokens } from "../../domain/transcript/plain-text.ts";
import { baseName } from "../api/workspaces.ts";
import type { Chooser } from "./chooser.ts";
import { type Controller, editorWidth } from "./controller.ts";
import { type Draft, viewDraft, windowStart } from "./editor/layout.ts";
import type { Menu } from "./menus.ts";
import { renderApproval } from "./render/item.ts";
import { bold, cyan, dim, green, magenta, type Paint, red, safe, shorten, wrap, yellow } from "./render/style.ts";
import type { Session } from "./session.ts";

export interface Size {
  columns: number;
  rows: number;
}

const MODE_COLOURS = { ask: cyan, plan: magenta, auto: yellow };
const SPINNER = process.env.ANIMA_NO_ANIMATION ? "•" : "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const SPIN_MS = 120;

const line = (text: string, width: number): string => shorten(safe(text.slice(0, 1000)).replace(/\s+/g, " "), width);

function listRows(entries: { label: string; note?: string }[], selected: number, width: number, most: number) {
  const top = windowStart(selected, entries.length, most);
  const shown = entries.slice(top, top + most);
  const room = shown.some(({ note }) => note) ? Math.floor(width / 2) : width - 2;
  const column = Math.max(...shown.map(({ label }) => stringWidth(line(label, room))));
  return shown.map(({ label, note }, index) => {
    const name = line(label, room);
    const rest = note ? " ".repeat(column - stringWidth(name) + 2) + dim(line(note, width - column - 4)) : "";
    return (top + index === selected ? cyan(bold(`❯ ${name}`)) : `  ${name}`) + rest;
  });
}

function statusRow(session: Session, width: number): string {
  const { mode, model, effort, usage, contextUsed, target, spendingCap, workspace } = session.snapshot.state;
  const { place } = session;
  const host = place && session.outposts.get(place.outpostInstanceId)?.hostname;
  const tokens = usage.input + usage.output;
  const name = model ?? session.models.find(({ isDefault }) => isDefault)?.name ?? "no model";
  const cost = `${formatCost(usage.cost)}${spendingCap ? ` of ${formatCost(spendingCap)}` : ""}`;
  const share = target?.contextTokens ? ` (${Math.round((100 * contextUsed) / target.contextTokens)}%)` : "";
  const used = tokens > 0 ? `${formatTokens(tokens)} tokens${share} · ${cost}` : "/help";
  const room = width - mode.length - used.length - 9;
  const folder = place ? `${host ? `${host}:` : ""}${baseName(place.workspaceRoot)}` : "no workspace";
  const worktree = workspace?.worktree;
  // The branch comes first, because a narrow line loses its end.
  const where = worktree ? `${worktree.branch}${worktree.removed ? " (removed)" : ""} · ${folder}` : folder;
  const [long = "", short = ""] = [name, baseName(name)].map((text) => (effort ? `${text} ${effort}` : text));
  const fits = stringWidth(long + where) <= room;
  const who = fits ? long : line(short, Math.max(Math.floor(room / 2), room - stringWidth(where)));
  const rest = ["", who, line(where, Math.max(2, room - stringWidth(who))), used].join(" · ");
  return MODE_COLOURS[mode](mode) + dim(shorten(safe(rest), width - mode.length));
}

function activityRows(session: Session, width: number): string[] {
  const { status } = session.habitat;
  const { state } = session.snapshot;
  const outpost = session.place && session.outposts.get(session.place.outpostInstanceId);
  if (status.state === "refused") return [red(line(`The Habitat refused this client: ${status.problem}`, width))];
  if (status.state !== "online") return [yellow(line("Lost the Habitat. Reconnecting…", width))];
  if (outpost?.online === false) {
    const name = outpost.hostname === hostname() ? "This machine's outpost" : `The outpost ${outpost.hostname}`;
    return [yellow(line(`${name} is offline.${state.turn ? " Waiting for it; Esc stops." : ""}`, width))];
  }
  if (statusOf(state) !== "RUNNING") return [];
  const doing = state.turn?.cancelling ? "Stopping" : state.turn?.compaction ? "Compacting" : "Working";
  const mark = SPINNER.charAt(Math.floor(Date.now() / SPIN_MS) % SPINNER.length);
  return [
    `${cyan(mark)} ${doing} ${dim(line("· Esc stops · Enter steers · Tab queues · Ctrl+O unfolds", width - 13))}`,
  ];
}

function trayRows(session: Session, width: number, most: number): string[] {
  const { todos, queue, turn } = session.snapshot.state;
  const next = todos.findIndex(({ status }) => status !== "completed");
  const top = windowStart(next, todos.length, most);
  const steps = todos.slice(top, top + (turn ? most : 0)).map(({ content, status }) => {
    const text = line(content, width - 4);
    if (status === "completed") return `  ${green("✓")} ${dim(text)}`;
    return status === "in_progress" ? `  ${cyan("●")} ${bold(text)}` : `  ○ ${text}`;
  });
  const done = todos.filter(({ status }) => status === "completed").length;
  const heading = line(`Plan ${done}/${todos.length}${steps.length ? "" : `: ${todos[next]?.content}`}`, width);
  const waiting = [
    ...queue.map(({ text }) => `Queued: ${text}`),
    ...session.outbox.filter(() => session.habitat.status.state !== "online").map(({ text }) => `Sending: ${text}`),
  ];
  return [
    ...(next < 0 ? [] : [dim(heading), ...steps]),
    ...(waiting.length > 3 ? [dim(`${waiting.length - 3} more waiting`)] : []),
    ...waiting.slice(-3).map((text) => dim(line(text, width))),
  ];
}

/** The whole of what a waiting call asks. It goes to the scrollback, where no height cuts it short. */
export function requestRows({ prompt: { call } }: Chooser, width: number): string[] {
  if (call?.question) return wrap(bold(safe(call.question.question)), width);
  if (!call?.approval) return [];
  return renderApproval(
    { ...call, role: "tool", state: "approval", pos: 0, rev: 0, at: "", text: "", live: "" },
    width,
  );
}

function choiceRows({ prompt, selected, armed, reply }: Chooser, width: number, most: number): string[] {
  const keys = reply ? "Enter sends · Esc goes back" : selected < 0 ? "↓ to choose" : "Enter confirms";
  const title = `${bold(prompt.call ? yellow(prompt.title) : prompt.title)}${armed ? dim(`  ${keys}`) : ""}`;
  return [title, ...listRows(prompt.choices, selected, width, most)];
}

function fieldRows(editor: Draft, placeholder: string, paint: Paint, { columns, rows }: Size) {
  const view = viewDraft(editor, editorWidth(columns), Math.max(1, Math.min(12, Math.floor(rows / 4))));
  const texts = editor.text ? view.rows : [dim(line(placeholder, columns - 3))];
  return { ...view, rows: texts.map((text) => `${paint("┃")} ${text}`) };
}

function pickerRows({ entries, selected, loading }: Menu, width: number, most: number): string[] {
  if (entries.length === 0) return [dim(loading ? "Searching…" : "No conversations found. Esc goes back.")];
  const keys = dim(`${selected + 1}/${entries.length} · Enter opens · Esc goes back`);
  return [...listRows(entries, selected, width, most), keys];
}

/** The field that has the keyboard, and the rows under it. */
function inputRows(controller: Controller, size: Size, width: number, most: number) {
  const { session, menu, chooser, search, question, editor } = controller;
  if (question) {
    const field = fieldRows(question.shown, question.secret ? "Hidden as you type" : "", yellow, size);
    const asked = wrap(bold(safe(question.text.slice(0, 1000))), width);
    return {
      field: { ...field, rows: [...asked, ...field.rows], y: asked.length + field.y },
      list: [dim(line("Enter sends · Esc cancels", width))],
    };
  }
  if (search) {
    return { field: fieldRows(search, "Search conversations", cyan, size), list: pickerRows(menu, width, 2 * most) };
  }
  const invitation = controller.answering ? "Type your answer" : "Ask anything. @ for files, / for commands";
  const field = chooser?.reply
    ? fieldRows(chooser.reply, chooser.prompt.choices[chooser.selected]?.asks ?? "", yellow, size)
    : fieldRows(editor, invitation, MODE_COLOURS[session.snapshot.state.mode], size);
  const list =
    menu.entries.length > 0
      ? listRows(menu.entries, menu.selected, width, most)
      : [...(chooser ? choiceRows(chooser, width, most) : []), statusRow(session, width)];
  return { field, list };
}

/** Everything under the transcript, and the cursor's cell in it. No row fills the width, so a resize rewraps little. */
export function footer(controller: Controller, size: Size): { rows: string[]; x: number; y: number } {
  const { session, chooser } = controller;
  const width = size.columns - 1;
  const most = Math.max(1, Math.min(12, Math.floor(size.rows / 4)));
  const { field, list } = inputRows(controller, size, width, most);
  const problem = session.problem ? wrap(red(safe(session.problem.slice(0, 1000))), width).slice(0, most) : [];
  const tray = trayRows(session, width, chooser ? 0 : most - 1);
  const news = [...tray, ...activityRows(session, width), ...problem];
  const above = news.length > 0 ? ["", ...news, ""] : [""];
  const rows = [...above, ...field.rows, ...list];
  const y = above.length + field.y;
  const top = Math.min(y, Math.max(0, rows.length - size.rows + 1));
  return { rows: rows.slice(top, top + size.rows - 1), x: field.x + 2, y: y - top };
}
