import { setTimeout as pause } from "node:timers/promises";
import { AnimaError } from "../../domain/errors.ts";
import type { ScreenSize, ShellEnding, ShellInput, ShellOutput } from "../../domain/outpost/shells.ts";
import type { Session } from "./session.ts";

/** A reader that is further behind gets the screen instead, so none holds the program up or has much to catch up on. */
const RECENT_UNITS = 128 * 1024;
const SNAPSHOT_GAP_MS = 100;
const WAIT_MS = 25_000;
const WRITERS_KEPT = 64;

/** A user's shell, for any number of readers and writers. Nothing of it leaves memory. */
export class UserShell {
  readonly ended: Promise<ShellEnding>;
  #ending: ShellEnding | undefined;
  #why: ShellEnding | undefined;
  /** The latest output, which ends at `#offset`. */
  #recent = "";
  #offset = 0;
  #nextSnapshotAt = 0;
  readonly #readers = new Set<() => void>();
  readonly #waiters = new Set<() => void>();
  readonly #serials = new Map<string, number>();

  constructor(
    readonly conversationId: string,
    private readonly session: Session,
  ) {
    session.onDrawn = (text) => {
      this.#recent += text;
      this.#offset += text.length;
      if (this.#recent.length > 2 * RECENT_UNITS) this.#recent = this.#recent.slice(-RECENT_UNITS);
      for (const wake of this.#readers) wake();
    };
    this.ended = session.exited.then(() => {
      this.#ending = this.#why ?? { cause: "exited", exitCode: session.exitCode };
      for (const wake of [...this.#readers, ...this.#waiters]) wake();
      return this.#ending;
    });
  }

  #sleep(among: Set<() => void>): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        among.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, WAIT_MS).unref();
      among.add(wake);
    });
  }

  async read(after: number | null): Promise<ShellOutput> {
    if (after === this.#offset && !this.#ending) await this.#sleep(this.#readers);
    const { screen } = this.session;
    const behind = after === null ? -1 : this.#offset - after;
    const reset = behind < 0 || behind > Math.min(this.#recent.length, RECENT_UNITS);
    // A snapshot is costly, and under a flood a slow reader needs one after another.
    if (reset && Date.now() < this.#nextSnapshotAt) await pause(SNAPSHOT_GAP_MS);
    const text = reset ? screen.snapshot() : this.#recent.slice(this.#recent.length - behind);
    if (reset) this.#nextSnapshotAt = Date.now() + SNAPSHOT_GAP_MS;
    return { text, reset, next: this.#offset, ended: !!this.#ending, ...screen.size };
  }

  write({ writer, serial, text, binary }: ShellInput): void {
    if (serial <= (this.#serials.get(writer) ?? -1)) return;
    if (!this.session.write(Buffer.from(text, binary ? "latin1" : "utf8"))) {
      throw new AnimaError("CONFLICT", "The program has not read its earlier input yet.");
    }
    this.#serials.delete(writer);
    const [oldest] = this.#serials.set(writer, serial).keys();
    if (oldest !== undefined && this.#serials.size > WRITERS_KEPT) this.#serials.delete(oldest);
  }

  /** Every reader starts afresh, since what it has not read yet was drawn for another size. */
  resize(size: ScreenSize): void {
    const { cols, rows } = this.session.screen.size;
    if (cols === size.cols && rows === size.rows) return;
    this.session.resize(size);
    this.#recent = "";
    this.#offset++;
    for (const wake of this.#readers) wake();
  }

  async wait(): Promise<ShellEnding | null> {
    if (!this.#ending) await this.#sleep(this.#waiters);
    return this.#ending ?? null;
  }

  async close(why: ShellEnding): Promise<ShellEnding> {
    this.#why ??= why;
    await this.session.hangUp();
    return this.#ending ?? why;
  }
}
