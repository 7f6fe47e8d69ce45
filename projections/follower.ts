import type { Knex } from "knex";
import { lagOf } from "../events/lag.ts";
import type { Cursor } from "../events/log.ts";
import { takeTurn } from "../events/sql/dialect.ts";
import { storageError } from "../events/sql/errors.ts";
import type { Storage } from "../events/storage.ts";
import type { Projection } from "./projection.ts";

const NAME = "read-models";
const BATCH = 4000;
/** Appends are gathered this long, so that a busy turn pays for few projection commits. Readers never wait for it. */
const GATHER_MS = 100;
/** How soon the appends of another process, such as an import, are noticed. */
const POLL_MS = 1000;

/** For each projection, the rows that a batch changed. */
type Changes = unknown[][];

/** Feeds the projections from the log. They share a checkpoint, so each event is read once and they always agree. */
export class Follower {
  #running: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;
  #stop = () => {};

  constructor(
    private readonly storage: Pick<Storage, "db" | "log" | "cluster">,
    private readonly projections: Projection[],
    /** Read models written under another version are dropped and rebuilt. */
    private readonly version: number,
  ) {
    storage.cluster?.on<Changes>(NAME, (changes) => this.#announce(changes));
  }

  async open(): Promise<void> {
    if (!(await this.#isCurrent(this.storage.db))) await this.reset((trx) => this.#isCurrent(trx));
  }

  async #isCurrent(db: Knex): Promise<boolean> {
    for (const table of this.projections.flatMap(({ tables }) => tables))
      if (!(await db.schema.hasTable(table))) return false;
    return (await db("checkpoints").where({ name: NAME }).first())?.version === this.version;
  }

  /** Empties the read models, `unless` another node just has; the next catch-up fills them. */
  async reset(unless?: (trx: Knex) => Promise<boolean>): Promise<void> {
    await this.storage.db.transaction(async (trx) => {
      await takeTurn(trx, "schema");
      if (await unless?.(trx)) return;
      await trx("checkpoints").insert({ name: NAME, version: this.version, cursor: null }).onConflict("name").merge();
      for (const projection of this.projections) {
        for (const table of projection.tables) await trx.schema.dropTableIfExists(table);
        await projection.create(trx);
      }
    });
  }

  follow(onError: (error: unknown) => void): void {
    let gathering: NodeJS.Timeout | undefined;
    const run = () => {
      gathering = undefined;
      this.catchUp().catch(onError);
    };
    const unwatch = this.storage.log.watch(null, () => {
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
    const { db, log, cluster } = this.storage;
    try {
      for (let done = 0; ;) {
        const from: { version: number; cursor: Cursor | null } = await db("checkpoints")
          .where({ name: NAME })
          .first("version", "cursor");
        if (from.version !== this.version)
          throw new Error("another version of Anima has rebuilt the read models. Run one version.");
        const { events, cursor, atEnd } = await log.readAll(from.cursor, BATCH);
        // A store that is shared moves the cursor past events that are not Anima's.
        if (events.length === 0 && cursor === from.cursor) return;
        const changes = await db.transaction(async (trx) => {
          // First, so that of the nodes that read the same batch exactly one applies it.
          if (
            !(await trx("checkpoints")
              .where({ name: NAME, ...from })
              .update({ cursor }))
          )
            return undefined;
          const changed: Changes = [];
          for (const projection of this.projections) changed.push((await projection.apply(trx, events)) ?? []);
          if (changed.some((rows) => rows.length > 0)) await cluster?.publish(NAME, changed, { trx });
          return changed;
        });
        if (!changes) continue;
        if (!cluster) this.#announce(changes);
        done += events.length;
        onProgress?.(done);
        // What was appended since is not owed to the caller, and under load there is no end to it.
        if (atEnd) return;
        // SQLite answers without leaving the event loop, which a long catch-up would otherwise hold.
        await new Promise(setImmediate);
      }
    } catch (error) {
      throw storageError(error);
    }
  }

  lag(): Promise<number> {
    return lagOf(this.storage, NAME);
  }

  #announce(changes: Changes): void {
    for (const [index, rows] of changes.entries()) this.projections[index]?.changes?.publish(rows as never[]);
  }

  async close(): Promise<void> {
    this.#stop();
    await this.#next?.catch(() => {});
    await this.#running;
  }
}
