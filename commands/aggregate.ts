import type { Decision } from "../domain/decision.ts";
import { AnimaError, hasCode } from "../domain/errors.ts";
import type { AnyEvent, Recorded } from "../domain/event.ts";
import { LIMITS } from "../domain/limits.ts";
import { assertAppendSize } from "../events/hash-chain.ts";
import { EMPTY_HEAD, type EventLog, type Head, type NewEvent, readStream } from "../events/log.ts";

interface Batch<E extends AnyEvent> {
  events: NewEvent<E>[];
  bytes: number;
}

/**
 * One stream's state in memory. `record` takes effect at once and is appended a moment later, so decisions that
 * follow from one another share a commit. Whatever acts on the state, or answers a client, first awaits `durable()`.
 * If an append fails, the state is ahead of the log: the aggregate is broken for good, and must be loaded again.
 */
export abstract class Aggregate<E extends AnyEvent> {
  broken: Error | undefined;
  #loaded = false;
  #pos = 0;
  #head: Head = EMPTY_HEAD;
  #open: Batch<E> | undefined;
  /** Recorded, and not in the log yet. */
  readonly #staged: Batch<E>[] = [];
  #durable: Promise<void> = Promise.resolve();
  readonly #listeners = new Set<() => void>();

  constructor(
    private readonly log: EventLog,
    readonly stream: string,
  ) {}

  protected abstract apply(event: Recorded<E>): void;

  /** Whether what another node has appended can simply be applied, with `staged` appended after it. */
  protected canFollow(_foreign: E[], staged: E[]): boolean {
    return staged.length === 0;
  }

  get isEmpty(): boolean {
    return this.#pos === 0;
  }

  async load(): Promise<this> {
    await this.#catchUp();
    this.#loaded = true;
    return this;
  }

  /** Applies what other nodes have appended. */
  refresh(): Promise<void> {
    return this.#enqueue(() => this.#catchUp());
  }

  /** Keeps doing so, until the returned function is called. */
  follow(): () => void {
    return this.log.watch(this.stream, (own) => own ?? this.refresh().catch(() => {}));
  }

  async #catchUp(): Promise<void> {
    for await (const stored of readStream(this.log, this.stream, { afterPos: this.#head.pos })) {
      const events = stored as Recorded<AnyEvent>[] as Recorded<E>[];
      const staged = this.#staged.flatMap((batch) => batch.events);
      if (this.#loaded && !this.canFollow(events, staged))
        throw new AnimaError("CONFLICT", `${this.stream} was changed by another writer.`);
      for (const event of events) this.apply(event);
      this.#head = stored.at(-1) ?? this.#head;
      this.#pos = this.#head.pos + staged.length;
      this.#notify();
    }
  }

  /** The events are stored together or not at all. */
  record(actor: string, ...events: E[]): void {
    if (this.broken) throw this.broken;
    if (events.length === 0) return;
    const bytes = events.reduce((sum, { data }) => sum + Buffer.byteLength(JSON.stringify(data)), 0);
    assertAppendSize(bytes);
    const batch = this.#open && this.#open.bytes + bytes <= LIMITS.appendBytes ? this.#open : this.#startBatch();
    batch.bytes += bytes;
    const at = new Date().toISOString();
    for (const event of events) {
      batch.events.push({ ...event, actor, at });
      this.apply({ ...event, actor, at, pos: ++this.#pos });
    }
    this.#notify();
  }

  /** Records an accepted decision, and throws a refusal. */
  decide(actor: string, decision: Decision<E>): void {
    if (!decision.ok) throw new AnimaError(decision.code, decision.message);
    this.record(actor, ...decision.events);
  }

  /** Resolves once everything recorded so far is in the log. */
  durable(): Promise<void> {
    return this.#durable;
  }

  /** Calls `listener` after each `record`, and on breaking. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Resolves when `condition` holds, or as soon as one of `signals` aborts. */
  until(condition: () => boolean, ...signals: AbortSignal[]): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = () => {
        if (!this.broken && !signals.some(({ aborted }) => aborted) && !condition()) return;
        stop();
        for (const signal of signals) signal.removeEventListener("abort", check);
        if (this.broken) reject(this.broken);
        else resolve();
      };
      const stop = this.onChange(check);
      for (const signal of signals) signal.addEventListener("abort", check);
      check();
    });
  }

  /** For when the stream has been changed other than through this aggregate. */
  break(error: Error): void {
    this.broken ??= error;
    this.#notify();
  }

  #startBatch(): Batch<E> {
    const batch: Batch<E> = { events: [], bytes: 0 };
    this.#open = batch;
    this.#staged.push(batch);
    void this.#enqueue(async () => {
      await new Promise(setImmediate);
      if (this.#open === batch) this.#open = undefined;
      await this.#append(batch);
    });
    return batch;
  }

  async #append(batch: Batch<E>): Promise<void> {
    const expected = this.#head;
    try {
      this.#head = (await this.log.append(this.stream, expected, batch.events)).at(-1) ?? expected;
      this.#staged.shift();
    } catch (error) {
      if (hasCode(error, "CONFLICT")) await this.#catchUp();
      if (this.#head === expected) throw error;
      await this.#append(batch);
    }
  }

  /** Reads and appends go one at a time, and none follows a failure. */
  #enqueue(work: () => Promise<void>): Promise<void> {
    this.#durable = this.#durable.then(work);
    this.#durable.catch((error) => this.break(error));
    return this.#durable;
  }

  #notify(): void {
    for (const listener of this.#listeners) listener();
  }
}
