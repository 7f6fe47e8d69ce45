import type { Knex } from "knex";
import { AnimaError } from "../../domain/errors.ts";
import type { AnyEvent } from "../../domain/event.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { Cluster } from "../cluster.ts";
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
import { rawRows, takeTurn } from "./dialect.ts";
import { storageError } from "./errors.ts";
import { type EventRow, fromRow, insertEvents, rowColumns } from "./rows.ts";
import { releaseBlobs } from "./sql-blobs.ts";

const APPENDED = "appended";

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

  constructor(
    private readonly db: Knex,
    private readonly cluster?: Cluster,
  ) {
    cluster?.on<string[]>(APPENDED, (streams, from) => {
      if (from !== cluster.nodeId) for (const stream of streams) this.#watchers.notify(stream);
    });
    cluster?.onRejoin(() => this.#watchers.notifyAll());
  }

  /**
   * Writers take turns until they commit, so `seq` rises in commit order and a follower can never pass an event that
   * is still to commit. Group commit keeps that from limiting throughput.
   */
  #write<T>(streams: string[], work: (trx: Knex, heads: Map<string, number>) => Promise<T>): Promise<T> {
    return this.db.transaction(async (trx) => {
      await this.cluster?.publish(APPENDED, streams, { trx });
      await takeTurn(trx, "append");
      return work(trx, await headsOf(trx, streams));
    });
  }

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
        const conflicts = await this.#write([...new Set(group.map(({ stream }) => stream))], (trx, heads) =>
          this.#insertGroup(trx, heads, group),
        );
        for (const append of group) append.settle(conflicts.get(append));
      } catch (error) {
        for (const append of group) append.settle(storageError(error));
      }
    }
    this.#committing = undefined;
  }

  async #insertGroup(trx: Knex, heads: Map<string, number>, group: Append[]): Promise<Map<Append, AnimaError>> {
    const conflicts = new Map<Append, AnimaError>();
    const accepted: Sealed[] = [];
    for (const append of group) {
      const { stream, expectedPos, sealed } = append;
      const pos = heads.get(stream) ?? 0;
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
    await this.#write([stream], async (trx, heads) => {
      const pos = heads.get(stream) ?? 0;
      if (pos !== expectedPos) throw movedOn(stream, pos, expectedPos);
      await work(trx);
    }).catch((error) => Promise.reject(storageError(error)));
    this.#watchers.notify(stream);
  }

  async read(stream: string, { afterPos = 0, toPos, limit, maxBytes }: ReadRange): Promise<StoredEvent[]> {
    const query = this.db("events").where({ stream }).where("pos", ">", afterPos).orderBy("pos");
    if (toPos !== undefined) query.where("pos", "<=", toPos);
    return (await this.#take(query, limit, maxBytes)).map(fromRow);
  }

  async readAt(stream: string, positions: number[]): Promise<StoredEvent[]> {
    if (positions.length === 0) return [];
    const query = this.db("events").where({ stream }).whereIn("pos", positions).orderBy("pos");
    return (await this.#take(query, positions.length)).map(fromRow);
  }

  async head(stream: string): Promise<Head> {
    const row = await this.db<{ stream: string; pos: number; hash: Buffer }>("events")
      .where({ stream })
      .orderBy("pos", "desc")
      .first("pos", "hash");
    return row ? { pos: row.pos, hash: row.hash.toString("hex") } : EMPTY_HEAD;
  }

  async readAll(after: Cursor | null, limit: number): Promise<Batch> {
    const query = this.db("events").where("seq", ">", Number(after)).orderBy("seq");
    const maxBytes = 8 * LIMITS.appendBytes;
    const rows = await this.#take(query, limit, maxBytes);
    // A UTF-16 unit is at most three bytes.
    const atEnd = rows.length < limit && 3 * rows.reduce((units, { data }) => units + data.length, 0) < maxBytes;
    return { events: rows.map(fromRow), cursor: rows.at(-1)?.seq.toString() ?? after, atEnd };
  }

  /** Sizes are read first, which costs little, so that large events never fill memory. */
  async #take(query: Knex.QueryBuilder, limit: number, maxBytes?: number): Promise<EventRow[]> {
    const rows = (count: number) => query.select(rowColumns(this.db)).limit(count);
    if (maxBytes === undefined) return rows(limit);
    const sizes: { bytes: number }[] = await query
      .clone()
      .select(this.db.raw("octet_length(data) as bytes"))
      .limit(limit);
    let count = 0;
    for (let total = 0; count < sizes.length && total < maxBytes; count++) total += sizes[count]?.bytes ?? 0;
    return count === 0 ? [] : rows(count);
  }

  watch(stream: string | null, listener: (events?: StoredEvent[]) => void): () => void {
    return this.#watchers.add(stream, listener);
  }

  async close(): Promise<void> {
    await this.#committing;
  }
}

async function headsOf(trx: Knex, streams: string[]): Promise<Map<string, number>> {
  const rows = await rawRows<{ stream: string; pos: number | null }>(
    trx,
    `select column1 as stream, (select max(pos) from events where stream = column1) as pos
       from (values ${streams.map(() => "(?)").join(",")}) as wanted`,
    streams,
  );
  return new Map(rows.map(({ stream, pos }) => [stream, pos ?? 0]));
}

const movedOn = (stream: string, pos: number, expectedPos: number): AnimaError =>
  new AnimaError("CONFLICT", `${stream} is at revision ${pos}, not ${expectedPos}.`);
