import { LIMITS } from "../../domain/limits.ts";
import { fileFinder, insertMention, mentionAt } from "../api/mentions.ts";
import { CONVERSATIONS, type ConversationSummary } from "../api/operations.ts";
import { completeCommand } from "../api/slash-commands.ts";
import { baseName } from "../api/workspaces.ts";
import type { Draft } from "./editor/layout.ts";
import type { Session } from "./session.ts";

export interface Entry {
  label: string;
  note?: string;
  /** What choosing it puts in the editor or, in the picker, the conversation's id. */
  text: string;
  caret?: number;
  /** Whether Enter should run it too. */
  ready?: boolean;
}

/** Entries that follow what is typed. A slow answer to earlier text never replaces a later one. */
export class Menu {
  entries: Entry[] = [];
  selected = 0;
  loading = false;
  #search = new AbortController();

  show(entries: Entry[]): void {
    this.#search.abort();
    Object.assign(this, { entries, selected: 0, loading: false });
  }

  async load(find: (signal: AbortSignal) => Promise<Entry[]>): Promise<void> {
    this.show(this.entries);
    this.#search = new AbortController();
    const { signal } = this.#search;
    this.loading = true;
    let entries: Entry[] = [];
    try {
      entries = await find(signal);
    } finally {
      if (!signal.aborted) this.show(entries);
    }
  }

  move(step: number): void {
    if (this.entries.length > 0) this.selected = (this.selected + step + this.entries.length) % this.entries.length;
  }
}

/** Gives the function that fills `menu` with the files or commands that complete a draft. */
export function completer(session: Session, menu: Menu): (draft: Draft) => Promise<void> {
  // By root, which changes once a new worktree is ready.
  const finders = new Map<string, ReturnType<typeof fileFinder>>();
  let reading: Promise<void> | undefined;
  const commands = (text: string): Entry[] =>
    completeCommand(text, session.commands, session.context).map(({ label, hint, description, ...rest }) => ({
      ...rest,
      label: hint ? `${label} ${hint}` : label,
      note: description,
    }));
  return async ({ text, caret }) => {
    const mention = mentionAt(text, caret);
    const { place } = session;
    if (mention && place) {
      const find = finders.get(place.workspaceRoot) ?? fileFinder(session.habitat, place);
      finders.set(place.workspaceRoot, find);
      return menu.load(async (signal) =>
        (await find(mention.query, signal)).map((label) => ({ label, ...insertMention(text, mention, label) })),
      );
    }
    menu.show(commands(text));
    if (menu.entries.length > 0 || !/^\/[^\s/]+$/.test(text)) return;
    // Without the outpost, the commands already known are the best there is.
    reading ??= session.readProject().catch(() => {});
    return menu.load(async () => {
      await reading;
      return commands(text);
    });
  };
}

function toEntry({ id, title, status, archived, activeAt, workspaceRoot, worktree }: ConversationSummary): Entry {
  const notes = [
    new Date(activeAt).toLocaleString("sv").slice(0, 16),
    workspaceRoot && baseName(workspaceRoot),
    worktree?.branch,
    status !== "IDLE" && status.toLowerCase().replace("_", " "),
    archived && "archived",
  ];
  return { label: title ?? "Untitled", note: notes.filter(Boolean).join(" · "), text: id };
}

/** A search also finds archived conversations. */
export async function findConversations({ habitat }: Session, words: string): Promise<Entry[]> {
  const search = words.trim() || undefined;
  const lists = await Promise.all(
    (search ? [false, true] : [false]).map((archived) =>
      habitat.request(CONVERSATIONS, { search, archived, limit: LIMITS.pickedConversations }),
    ),
  );
  return lists.flatMap(({ conversations }) => conversations.map(toEntry));
}
