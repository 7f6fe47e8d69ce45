import { closeSync, existsSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { toolResult } from "../domain/tools/result.ts";
import { processGroup } from "../outpost/terminal/groups.ts";

const entry = z.discriminatedUnion("kind", [
  /** Without a result, the call has started. */
  z.object({ kind: z.literal("call"), conversationId: z.string(), callId: z.string(), result: toolResult.optional() }),
  z.object({
    kind: z.literal("group"),
    group: processGroup,
    probe: z.object({ pid: z.int(), start: z.string().optional() }),
  }),
]);
export type JournalEntry = z.infer<typeof entry>;

const record = z.tuple([z.string(), entry.nullable()]);
const SLACK_UNITS = 1024 * 1024;

function parseLine(line: string): z.infer<typeof record> | undefined {
  try {
    return record.parse(JSON.parse(line));
  } catch {
    // Cut short by a crash or a full disk.
    return undefined;
  }
}

/**
 * A map that outlives its process, as a file of changes. It needs no fsync: a lost entry makes a call's outcome
 * unknown, but cannot make it run twice, because the Habitat records which boot of the probe each call went to.
 */
export class Journal {
  /** What the previous process left. */
  readonly inherited = new Map<string, JournalEntry>();
  readonly #lines = new Map<string, string>();
  #fd: number | undefined;
  #written = 0;
  #live = 0;

  constructor(private readonly path: string) {
    for (const line of existsSync(path) ? readFileSync(path, "utf8").split("\n") : []) {
      const [key, value] = parseLine(line) ?? [];
      if (key === undefined) continue;
      if (value) this.inherited.set(key, value);
      else this.inherited.delete(key);
    }
    for (const [key, value] of this.inherited) this.#note(key, value);
    this.#rewrite();
  }

  /** `null` removes the key. Throws when the disk refuses. */
  set(key: string, value: JournalEntry | null): void {
    if (this.#fd === undefined || (!value && !this.#lines.has(key))) return;
    const line = this.#note(key, value);
    this.#written += line.length;
    writeFileSync(this.#fd, line);
    if (this.#written > 2 * this.#live + SLACK_UNITS) this.#rewrite();
  }

  /** For what has already happened, where a full disk must not stop the probe from saying so. */
  trySet(key: string, value: JournalEntry | null): void {
    try {
      this.set(key, value);
    } catch (error) {
      console.error(`Could not write ${this.path}: ${error}`);
    }
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
  }

  #note(key: string, value: JournalEntry | null): string {
    // The line break comes first, so that a torn record cannot spoil the next.
    const line = `\n${JSON.stringify([key, value])}`;
    this.#live += (value ? line.length : 0) - (this.#lines.get(key)?.length ?? 0);
    if (value) this.#lines.set(key, line);
    else this.#lines.delete(key);
    return line;
  }

  #rewrite(): void {
    writeFileSync(`${this.path}.new`, [...this.#lines.values()].join(""), { mode: 0o600 });
    renameSync(`${this.path}.new`, this.path);
    this.close();
    this.#fd = openSync(this.path, "a");
    this.#written = this.#live;
  }
}
