import type { Knex } from "knex";
import { AnimaError } from "../../domain/errors.ts";
import type { AnyEvent } from "../../domain/event.ts";
import { LIMITS } from "../../domain/limits.ts";
import { assertAppendSize, type Sealed, seal } from "../hash-chain.ts";
import {
  type Cursor,
  EMPTY_HEAD,
  type EventLog,
  type Head,
  type NewEvent,
  type ReadRange,
  type StoredEvent,
} from "../log.ts";
import { Watchers } from "../watchers.ts";
import { storageError } from "./errors.ts";
import { type EventRow, fromRow, insertEvents } from "./rows.ts";
import { releaseBlobs } from "./sql-blobs.ts";

interface Append {
  stream: string;
  expectedPos: number;
  sealed: Sealed[];
  settle(error?: AnimaError): void;
}

export class SqlEventLog implements EventLog {
  readonly #watchers = new Watchers();
  #waiting: Append[] = [];
  #committing: Promise<void> | undefined;

  constructor(private readonly db: Knex) {}

  async append<E extends AnyEvent>(stream: string, expected: Head, events: NewEvent<E>[]): Promise<StoredEvent<E>[]> {
    const sealed = seal(stream, expected, events);
    assertAppendSize(sealed.reduce((bytes, { json }) => bytes + Buffer.byteLength(json), 0));
    await new Promise<void>((resolve, reject) => {
      const settle = (error?: AnimaError) => (error ? reject(error) : resolve());
      this.#waiting.push({ stream, expectedPos: expected.pos, sealed, settle });
      this.#committing ??= this.#commitWaiting();
    });
    const stored = sealed.map(({ event }) => event);
    this.#watchers.notify(stream, stored);
    return stored;
  }

  /** Group commit: appends made in one turn of the event loop, or during a commit, share one fsync. */
  async #commitWaiting(): Promise<void> {
    await new Promise(setImmediate);
    while (this.#waiting.length > 0) {
      const group = this.#waiting.splice(0);
      try {
        const conflicts = await this.db.transaction((trx) => this.#insertGroup(trx, group));
        for (const append of group) append.settle(conflicts.get(append));
      } catch (error) {
        for (const append of group) append.settle(storageError(error));
      }
    }
    this.#committing = undefined;
  }

  async #insertGroup(trx: Knex, group: Append[]): Promise<Map<Append, AnimaError>> {
    const conflicts = new Map<Append, AnimaError>();
    const heads = new Map<string, number>();
    const accepted: Sealed[] = [];
    for (const append of group) {
      const { stream, expectedPos, sealed } = append;
      const pos = heads.get(stream) ?? (await headPos(trx, stream));
      if (pos === expectedPos) {
        accepted.push(...sealed);
        heads.set(stream, pos + sealed.length);
      } else {
        conflicts.set(append, movedOn(stream, pos, expectedPos));
      }
    }
    await insertEvents(trx, accepted);
    return conflicts;
  }

  async restore(stream: string, batches: AsyncIterable<StoredEvent[]> | Iterable<StoredEvent[]>): Promise<void> {
    // Gathered first: the source may be this same database, whose one connection the transaction would hold.
    const sealed: Sealed[] = [];
    for await (const events of batches)
      for (const event of events) sealed.push({ event, json: JSON.stringify(event.data) });
    await this.#rewrite(stream, 0, (trx) => insertEvents(trx, sealed));
  }

  async erase(stream: string, expected: Head, tombstone: NewEvent): Promise<void> {
    await this.#rewrite(stream, expected.pos, async (trx) => {
      // The tombstone goes in first, so that no follower's position is ever given to another event.
      await insertEvents(trx, seal(stream, expected, [tombstone]));
      await trx("events").where({ stream }).where("pos", "<=", expected.pos).delete();
      await releaseBlobs(trx, stream);
    });
  }

  async #rewrite(stream: string, expectedPos: number, work: (trx: Knex) => Promise<void>): Promise<void> {
    await this.db
      .transaction(async (trx) => {
        const pos = await headPos(trx, stream);
        if (pos !== expectedPos) throw movedOn(stream, pos, expectedPos);
        await work(trx);
      })
      .catch((error) => Promise.reject(storageError(error)));
    this.#watchers.notify(stream);
  }

  async read(stream: string, { afterPos = 0, toPos, limit, maxBytes }: ReadRange): Promise<StoredEvent[]> {
    const query = this.db("events").where({ stream }).where("pos", ">", afterPos).orderBy("pos");
    if (toPos !== undefined) query.where("pos", "<=", toPos);
    return (await this.#take(query, limit, maxBytes)).map(fromRow);
  }

  async readAt(stream: string, positions: number[]): Promise<StoredEvent[]> {
    if (positions.length === 0) return [];
    return (await this.db<EventRow>("events").where({ stream }).whereIn("pos", positions).orderBy("pos")).map(fromRow);
  }

  async head(stream: string): Promise<Head> {
    const row = await this.db<EventRow>("events").where({ stream }).orderBy("pos", "desc").first("pos", "hash");
    return row ? { pos: row.pos, hash: row.hash.toString("hex") } : EMPTY_HEAD;
  }

  async readAll(after: Cursor | null, limit: number): Promise<{ events: StoredEvent[]; cursor: Cursor | null }> {
    const query = this.db("events").where("seq", ">", Number(after)).orderBy("seq");
    const rows = await this.#take(query, limit, 8 * LIMITS.appendBytes);
    return { events: rows.map(fromRow), cursor: rows.at(-1)?.seq.toString() ?? after };
  }

  /** Sizes are read first, which costs little, so that large events never fill memory. */
  async #take(query: Knex.QueryBuilder, limit: number, maxBytes?: number): Promise<EventRow[]> {
    if (maxBytes === undefined) return query.limit(limit);
    const sizes: { bytes: number }[] = await query
      .clone()
      .select(this.db.raw("octet_length(data) as bytes"))
      .limit(limit);
    let count = 0;
    for (let total = 0; count < sizes.length && total < maxBytes; count++) total += sizes[count]?.bytes ?? 0;
    return count === 0 ? [] : query.limit(count);
  }

  watch(stream: string | null, listener: (events?: StoredEvent[]) => void): () => void {
    return this.#watchers.add(stream, listener);
  }

  async close(): Promise<void> {
    await this.#committing;
  }
}

async function headPos(trx: Knex, stream: string): Promise<number> {
  const [row]: { pos: number | null }[] = await trx.raw("select max(pos) as pos from events where stream = ?", [
    stream,
  ]);
  return row?.pos ?? 0;
}

const movedOn = (stream: string, pos: number, expectedPos: number): AnimaError =>
  new AnimaError("CONFLICT", `${stream} is at revision ${pos}, not ${expectedPos}.`);
