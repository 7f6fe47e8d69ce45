import type { JSONEventData, RecordedEvent } from "@eventstore/db-client";
import type { Knex } from "knex";
import { AnimaError } from "../../domain/errors.ts";
import type { AnyEvent } from "../../domain/event.ts";
import { LIMITS } from "../../domain/limits.ts";
import { assertAppendSize, type Sealed, seal } from "../hash-chain.ts";
import {
  type Batch,
  type Cursor,
  EMPTY_HEAD,
  type EventLog,
  type Head,
  type NewEvent,
  type ReadRange,
  type StoredEvent,
} from "../log.ts";
import { Watchers } from "../watchers.ts";
import type { Connection } from "./connection.ts";
import { Erasures } from "./erasures.ts";
import { readEntries, readPage } from "./reads.ts";
import { decode, type Entry, encode, sizeOf } from "./records.ts";

/** Positions this close together are fetched by one read. */
const NEAR = 8;
const READS_AT_ONCE = 16;

/** Appends that fit a server's default limit. The last is the full one, so what an import adds is in its commit. */
function inAppends(events: JSONEventData[]): JSONEventData[][] {
  const appends: JSONEventData[][] = [];
  let room = 0;
  for (const event of events.toReversed()) {
    const size = sizeOf(event);
    if (size > room) {
      appends.push([]);
      room = LIMITS.appendBytes;
    }
    appends.at(-1)?.push(event);
    room -= size;
  }
  return appends.reverse().map((append) => append.reverse());
}

export class EventStoreLog implements EventLog {
  readonly #watchers = new Watchers();
  readonly #erasures: Erasures;
  /** Ids of the events that `append` announces itself, until the subscription has passed them. */
  readonly #own = new Set<string>();
  readonly #moved = new Set<string>();
  readonly #appending = new Set<Promise<unknown>>();
  #subscription: Promise<void> | undefined;

  constructor(
    private readonly connection: Connection,
    db: Knex,
  ) {
    this.#erasures = new Erasures(db, connection);
  }

  async append<E extends AnyEvent>(stream: string, expected: Head, events: NewEvent<E>[]): Promise<StoredEvent<E>[]> {
    const sealed = seal(stream, expected, events);
    assertAppendSize(sealed.reduce((bytes, { json }) => bytes + Buffer.byteLength(json), 0));
    const encoded = encode(sealed);
    if (this.#subscription) for (const { id } of encoded) this.#own.add(id);
    const appending = this.connection.append(stream, expected.pos, encoded);
    this.#appending.add(appending);
    try {
      await appending;
    } catch (error) {
      // It may have been stored all the same.
      const passed = encoded.filter(({ id }) => !this.#own.delete(id));
      if (passed.length > 0) this.#watchers.notify(stream);
      throw error;
    } finally {
      this.#appending.delete(appending);
    }
    const stored = sealed.map(({ event }) => event);
    this.#watchers.notify(stream, stored);
    return stored;
  }

  async restore(stream: string, batches: AsyncIterable<StoredEvent[]> | Iterable<StoredEvent[]>): Promise<void> {
    const sealed: Sealed[] = [];
    for await (const events of batches)
      for (const event of events) sealed.push({ event, json: JSON.stringify(event.data) });
    const last = await this.#last(stream);
    if (last && last.role !== "staged") throw new AnimaError("CONFLICT", `${stream} already exists.`);
    // One that was cut off is continued. The hash vouches for everything before it.
    let pos = last?.event.pos ?? 0;
    if (last && (pos >= sealed.length || sealed[pos - 1]?.event.hash !== last.event.hash)) {
      throw new AnimaError("CONFLICT", `An import of other events into ${stream} was cut off. Repeat that import.`);
    }
    const encoded = encode(sealed.slice(pos), (at) => (at === sealed.length ? "commit" : "staged"));
    for (const events of inAppends(encoded)) {
      await this.connection.append(stream, pos, events);
      pos += events.length;
    }
    this.#watchers.notify(stream);
  }

  async erase(stream: string, expected: Head, tombstone: NewEvent): Promise<void> {
    const sealed = seal(stream, expected, [tombstone]);
    const encoded = encode(sealed, () => "tombstone");
    await this.connection.append(stream, expected.pos, encoded);
    for (const { event } of sealed) await this.#erasures.finish(event);
    this.#watchers.notify(stream);
  }

  async #last(stream: string): Promise<Entry | undefined> {
    const record = await this.connection.last(stream);
    return record && decode(stream, record);
  }

  /** Nothing of a stream shows while it ends in a staged event. */
  async #committed(stream: string, entries: Entry[]): Promise<StoredEvent[]> {
    if (entries.at(-1)?.role === "staged" && (await this.head(stream)).pos === 0) return [];
    return entries.map(({ event }) => event);
  }

  async read(stream: string, range: ReadRange): Promise<StoredEvent[]> {
    return this.#committed(stream, await readEntries(this.connection, stream, range));
  }

  async readAt(stream: string, positions: number[]): Promise<StoredEvent[]> {
    const wanted = new Set(positions);
    const runs: Required<Omit<ReadRange, "maxBytes">>[] = [];
    for (const pos of [...wanted].sort((a, b) => a - b)) {
      const run = runs.at(-1);
      if (run && pos - run.toPos <= NEAR) run.toPos = pos;
      else runs.push({ afterPos: pos - 1, toPos: pos, limit: Infinity });
    }
    const entries: Entry[] = [];
    while (runs.length > 0) {
      const reads = runs.splice(0, READS_AT_ONCE).map((run) => readEntries(this.connection, stream, run));
      for (const entry of (await Promise.all(reads)).flat()) if (wanted.has(entry.event.pos)) entries.push(entry);
    }
    return this.#committed(stream, entries);
  }

  async head(stream: string): Promise<Head> {
    const last = await this.#last(stream);
    return last && last.role !== "staged" ? { pos: last.event.pos, hash: last.event.hash } : EMPTY_HEAD;
  }

  async readAll(after: Cursor | null, limit: number): Promise<Batch> {
    for (;;) {
      const { entries, cursor, atEnd } = await readPage(this.connection, after, limit);
      const events = await this.#erasures.surviving(entries);
      if (events.length > 0 || atEnd) return { events, cursor, atEnd };
      after = cursor;
    }
  }

  watch(stream: string | null, listener: (events?: StoredEvent[]) => void): () => void {
    this.#subscription ??= this.connection.subscribe(
      (record) => this.#heard(record),
      () => {
        this.#own.clear();
        this.#watchers.notifyAll();
      },
    );
    return this.#watchers.add(stream, listener);
  }

  /** The records of one append arrive one by one, and wake each watcher once. */
  #heard(record: RecordedEvent): void {
    const stream = this.connection.streamOf(record);
    if (stream === undefined || this.#own.delete(record.id) || this.#moved.has(stream)) return;
    this.#moved.add(stream);
    setImmediate(() => {
      this.#moved.delete(stream);
      this.#watchers.notify(stream);
    });
  }

  async close(): Promise<void> {
    this.connection.close();
    await Promise.allSettled([...this.#appending, this.#subscription]);
  }
}
