import { closeSync, existsSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { toolResult } from "../domain/tools/result.ts";
import { processGroup } from "../outpost/terminal/groups.ts";

export const JOURNAL_FILE = "journal.jsonl";

const probe = z.object({ pid: z.int(), start: z.string().optional() });
const entry = z.discriminatedUnion("kind", [
  /** Without a result, the call has started. */
  z.object({ kind: z.literal("call"), conversationId: z.string(), callId: z.string(), result: toolResult.optional() }),
  z.object({ kind: z.literal("group"), group: processGroup, probe }),
  /** Written before any command starts, so that it also covers one whose group was never recorded. */
  z.object({ kind: z.literal("mark"), prefix: z.string().min(32), probe }),
]);
export type JournalEntry = z.infer<typeof entry>;

const record = z.tuple([z.string(), entry.nullable()]);
/** How long removed entries stay readable in the file. A busy turn pays for one rewrite in this time. */
const LINGER_MS = 250;

function parseLine(line: string): z.infer<typeof record> | undefined {
  try {
    return record.parse(JSON.parse(line));
  } catch {
    // Cut short by a crash or a full disk.
    return undefined;
  }
}

export function readJournal(path: string): Map<string, JournalEntry> {
  const entries = new Map<string, JournalEntry>();
  for (const line of existsSync(path) ? readFileSync(path, "utf8").split("\n") : []) {
    const [key, value] = parseLine(line) ?? [];
    if (key === undefined) continue;
    if (value) entries.set(key, value);
    else entries.delete(key);
  }
  return entries;
}

/**
 * A map that outlives its process, as a file of changes. It needs no fsync: a lost entry makes a call's outcome
 * unknown, but cannot make it run twice, because the Habitat records which boot of the probe each call went to.
 */
export class Journal {
  /** What the previous process left. */
  readonly inherited: Map<string, JournalEntry>;
  readonly #lines = new Map<string, string>();
  #fd: number | undefined;
  #purging: NodeJS.Timeout | undefined;

  constructor(private readonly path: string) {
    this.inherited = readJournal(path);
    for (const [key, value] of this.inherited) this.#note(key, value);
    this.#rewrite();
  }

  /** `null` removes the key. Throws when the disk refuses. */
  set(key: string, value: JournalEntry | null): void {
    if (this.#fd === undefined || (!value && !this.#lines.has(key))) return;
    if (!value) this.#purging ??= setTimeout(() => this.purge(), LINGER_MS).unref();
    writeFileSync(this.#fd, this.#note(key, value));
  }

  /** For what has already happened, where a full disk must not stop the probe from saying so. */
  trySet(key: string, value: JournalEntry | null): void {
    tryWriting(this.path, () => this.set(key, value));
  }

  /** Takes removed entries out of the file now: a result may hold anything that a command printed. */
  purge(): void {
    if (!this.#purging) return;
    clearTimeout(this.#purging);
    this.#purging = undefined;
    tryWriting(this.path, () => this.#rewrite());
  }

  close(): void {
    this.purge();
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
  }

  #note(key: string, value: JournalEntry | null): string {
    // The line break comes first, so that a torn record cannot spoil the next.
    const line = `\n${JSON.stringify([key, value])}`;
    if (value) this.#lines.set(key, line);
    else this.#lines.delete(key);
    return line;
  }

  #rewrite(): void {
    const fresh = `${this.path}.new`;
    try {
      writeFileSync(fresh, [...this.#lines.values()].join(""), { mode: 0o600 });
      renameSync(fresh, this.path);
    } finally {
      rmSync(fresh, { force: true });
    }
    const old = this.#fd;
    this.#fd = openSync(this.path, "a");
    if (old !== undefined) closeSync(old);
  }
}

/** For a write that the probe can do without. */
export function tryWriting(path: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    console.error(`Could not write ${path}: ${error}`);
  }
}
