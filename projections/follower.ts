import type { Knex } from "knex";
import type { Cursor, EventLog } from "../events/log.ts";
import { storageError } from "../events/sql/errors.ts";
import type { Projection } from "./projection.ts";

const NAME = "read-models";
const BATCH = 4000;
/** Appends are gathered this long, so that a busy turn pays for few projection commits. Readers never wait for it. */
const GATHER_MS = 100;
/** How soon the appends of another process, such as an import, are noticed. */
const POLL_MS = 1000;

/** Feeds the projections from the log. They share a checkpoint, so each event is read once and they always agree. */
export class Follower {
  #cursor: Cursor | null = null;
  #running: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;
  #stop = () => {};

  constructor(
    private readonly db: Knex,
    private readonly log: EventLog,
    private readonly projections: Projection[],
    /** Read models written under another version are dropped and rebuilt. */
    private readonly version: number,
  ) {}

  async open(): Promise<void> {
    const checkpoint: { version: number; cursor: Cursor | null } | undefined = await this.db("checkpoints")
      .where({ name: NAME })
      .first();
    const tables = await Promise.all(this.projections.flatMap((p) => p.tables).map((t) => this.db.schema.hasTable(t)));
    if (checkpoint?.version === this.version && tables.every(Boolean)) this.#cursor = checkpoint.cursor;
    else await this.reset();
  }

  /** Empties the read models; the next catch-up fills them. */
  async reset(): Promise<void> {
    await this.db.transaction(async (trx) => {
      for (const projection of this.projections) {
        for (const table of projection.tables) await trx.schema.dropTableIfExists(table);
        await projection.create(trx);
      }
      await trx("checkpoints").insert({ name: NAME, version: this.version, cursor: null }).onConflict("name").merge();
    });
    this.#cursor = null;
  }

  follow(onError: (error: unknown) => void): void {
    let gathering: NodeJS.Timeout | undefined;
    const run = () => {
      gathering = undefined;
      this.catchUp().catch(onError);
    };
    const unwatch = this.log.watch(null, () => {
      gathering ??= setTimeout(run, GATHER_MS);
    });
    const polling = setInterval(() => gathering ?? run(), POLL_MS);
    this.#stop = () => {
      unwatch();
      clearTimeout(gathering);
      clearInterval(polling);
    };
  }

  /** Resolves once the read models show every event that was durable when it was called. */
  catchUp(onProgress?: (events: number) => void): Promise<void> {
    // A run that is under way may have read too early, so callers share the one after it.
    this.#next ??= this.#running.then(() => {
      this.#next = undefined;
      const run = this.#drain(onProgress);
      this.#running = run.catch(() => {});
      return run;
    });
    return this.#next;
  }

  async #drain(onProgress?: (events: number) => void): Promise<void> {
    for (let done = 0; ; ) {
      const { events, cursor } = await this.log.readAll(this.#cursor, BATCH);
      if (events.length === 0) return;
      const announcements = await this.db
        .transaction(async (trx) => {
          const pending = [];
          for (const projection of this.projections) pending.push(await projection.apply(trx, events));
          await trx("checkpoints").where({ name: NAME }).update({ cursor });
          return pending;
        })
        .catch((error) => Promise.reject(storageError(error)));
      this.#cursor = cursor;
      for (const announce of announcements) announce?.();
      done += events.length;
      onProgress?.(done);
      // SQLite answers without leaving the event loop, which a long catch-up would otherwise hold.
      if (events.length === BATCH) await new Promise(setImmediate);
    }
  }

  async close(): Promise<void> {
    this.#stop();
    await this.#next?.catch(() => {});
    await this.#running;
  }
}
