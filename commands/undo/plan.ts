import type { LedgerEntry } from "../../domain/conversation/edit-ledger.ts";
import type { RevertStep } from "../../domain/outpost/protocol.ts";
import type { FileEdit } from "../../domain/tools/result.ts";

export type Direction = "undo" | "redo";

export interface FileChange {
  path: string;
  action: "CHANGE" | "CREATE" | "DELETE" | "MOVE";
  to?: string;
}

const reversed = (edit: FileEdit): FileEdit =>
  edit.kind === "move"
    ? { ...edit, path: edit.to, to: edit.path }
    : { ...edit, before: edit.after, after: edit.before, removed: edit.inserted, inserted: edit.removed };

/** The edits to make, in order. */
export function editsFor(entries: readonly LedgerEntry[], direction: Direction): FileEdit[] {
  const edits = entries.flatMap((entry) => entry.edits);
  return direction === "redo" ? edits : edits.reverse().map(reversed);
}

export function stepOf(edit: FileEdit): RevertStep {
  if (edit.kind === "move") return edit;
  const { kind, path, before, after, at, mode, symlink, madeFolder } = edit;
  return { kind, path, before, after, at, mode, symlink, madeFolder };
}

/** For people: in order, with the edits of one file between moves told as one. */
export function describeEdits(edits: FileEdit[]): FileChange[] {
  const merged: RevertStep[] = [];
  const open = new Map<string, { after: string | null }>();
  for (const step of edits.map(stepOf)) {
    const earlier = open.get(step.path);
    if (step.kind === "move") {
      open.delete(step.path);
      open.delete(step.to);
    } else if (earlier) {
      earlier.after = step.after;
      continue;
    } else open.set(step.path, step);
    merged.push(step);
  }
  return merged.flatMap((step): FileChange | [] => {
    const { path } = step;
    if (step.kind === "move") return { path, action: "MOVE", to: step.to };
    if (step.before === step.after) return [];
    return { path, action: step.before === null ? "CREATE" : step.after === null ? "DELETE" : "CHANGE" };
  });
}

const NAMED = 20;

export const named = (paths: string[]): string =>
  paths.slice(0, NAMED).join(", ") + (paths.length > NAMED ? ` and ${paths.length - NAMED} more` : "");
