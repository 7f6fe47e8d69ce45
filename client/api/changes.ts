import type { LedgerEntry } from "../../domain/conversation/edit-ledger.ts";
import type { FileEdit } from "../../domain/tools/result.ts";
import { operation } from "./connection.ts";
import type { In } from "./operations.ts";

export interface UndoPreview {
  files: { path: string; action: "CHANGE" | "CREATE" | "DELETE" | "MOVE"; to: string | null }[];
  conflicts: string[];
  text: string | null;
  commands: string[];
}

export const UNDO_PREVIEW = operation<{ undoPreview: UndoPreview }, In>(
  `query ($conversationId: ID!) {
    undoPreview(conversationId: $conversationId) { files { path action to } conflicts text commands }
  }`,
);

/** What one turn did to one file. */
export interface FileChanges {
  /** Unique in the conversation. */
  key: string;
  turnId: string;
  prompt: string;
  path: string;
  edits: { edit: FileEdit; inEffect: boolean }[];
  additions: number;
  deletions: number;
}

/** The latest turn first; a turn's files in the order in which it first touched them. */
export function changesByTurn(entries: readonly LedgerEntry[]): FileChanges[] {
  const turns = new Map<string, Map<string, FileChanges>>();
  for (const { turnId, prompt, edits, inEffect } of entries) {
    const files = turns.get(turnId) ?? new Map<string, FileChanges>();
    turns.set(turnId, files);
    for (const edit of edits) {
      const { path } = edit;
      const key = `${turnId} ${path}`;
      const file = files.get(path) ?? { key, turnId, prompt, path, edits: [], additions: 0, deletions: 0 };
      files.set(path, file);
      file.edits.push({ edit, inEffect });
      if (edit.kind !== "content") continue;
      file.additions += edit.additions;
      file.deletions += edit.deletions;
    }
  }
  return [...turns.values()].reverse().flatMap((files) => [...files.values()]);
}
