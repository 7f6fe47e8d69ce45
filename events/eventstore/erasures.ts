import type { Knex } from "knex";
import type { StoredEvent } from "../log.ts";
import { storageError } from "../sql/errors.ts";
import { SettingsTable } from "../sql/settings.ts";
import { releaseBlobs } from "../sql/sql-blobs.ts";
import type { Connection } from "./connection.ts";
import type { Entry } from "./records.ts";

const keyOf = (stream: string) => `erased:${stream}`;

/**
 * `$all` ignores truncation until a scavenge, which may then remove only part of a stream. So the position of each
 * tombstone is kept in SQL, and what came before it is left out of every read of `$all`.
 */
export class Erasures {
  constructor(
    private readonly db: Knex,
    private readonly connection: Connection,
  ) {}

  /** What follows the tombstone's append. It may be repeated. */
  async finish({ stream, pos }: StoredEvent): Promise<void> {
    await this.connection.truncateBefore(stream, pos);
    await this.db
      .transaction(async (trx) => {
        await new SettingsTable(trx).set(keyOf(stream), pos);
        await releaseBlobs(trx, stream);
      })
      .catch((error) => Promise.reject(storageError(error)));
  }

  /** Leaves out erased events. No follower passes a tombstone whose erasure a crash left unfinished. */
  async surviving(entries: Entry[]): Promise<StoredEvent[]> {
    if (entries.length === 0) return [];
    const keys = [...new Set(entries.map(({ event }) => keyOf(event.stream)))];
    const rows: { key: string; value: string }[] = await this.db("settings").whereIn("key", keys);
    const firstPos = new Map(rows.map(({ key, value }) => [key, Number(value)]));
    for (const { event, role } of entries) {
      if (role !== "tombstone" || (firstPos.get(keyOf(event.stream)) ?? 0) >= event.pos) continue;
      await this.finish(event);
      firstPos.set(keyOf(event.stream), event.pos);
    }
    return entries.map(({ event }) => event).filter(({ stream, pos }) => pos >= (firstPos.get(keyOf(stream)) ?? 0));
  }
}
