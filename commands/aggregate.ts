import type { Decision } from "../domain/decision.ts";
import { AnimaError } from "../domain/errors.ts";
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
  #pos = 0;
  #head: Head = EMPTY_HEAD;
  #open: Batch<E> | undefined;
  #durable: Promise<void> = Promise.resolve();
  readonly #listeners = new Set<() => void>();

  constructor(
    private readonly log: EventLog,
    readonly stream: string,
  ) {}

  protected abstract apply(event: Recorded<E>): void;

  get isEmpty(): boolean {
    return this.#pos === 0;
  }

  async load(): Promise<this> {
    for await (const events of readStream(this.log, this.stream)) {
      for (const event of events) {
        this.apply(event as Recorded<AnyEvent> as Recorded<E>);
        this.#head = event;
      }
    }
    this.#pos = this.#head.pos;
    return this;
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
    this.#durable = this.#durable.then(async () => {
      await new Promise(setImmediate);
      if (this.#open === batch) this.#open = undefined;
      this.#head = (await this.log.append(this.stream, this.#head, batch.events)).at(-1) ?? this.#head;
    });
    this.#durable.catch((error) => this.break(error));
    return batch;
  }

  #notify(): void {
    for (const listener of this.#listeners) listener();
  }
}
