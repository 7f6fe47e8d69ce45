import { isDeepStrictEqual } from "node:util";
import type { Knex } from "knex";
import { AnimaError } from "../domain/errors.ts";
import type { Cursor, Head } from "./log.ts";
import { isPostgres, snapshot, takeTurn } from "./sql/dialect.ts";
import { insertEvents, insertRows } from "./sql/rows.ts";
import { SqlBlobStore } from "./sql/sql-blobs.ts";
import { SqlEventLog } from "./sql/sql-log.ts";
import type { Storage } from "./storage.ts";
import { type Verification, verifyLog } from "./verify.ts";

const TABLES = [
  { name: "blobs", key: ["hash"], batch: 8 },
  { name: "blob_refs", key: ["stream", "hash"], batch: 2000 },
  { name: "tokens", key: ["name"], batch: 2000 },
  { name: "settings", key: ["key"], batch: 2000 },
];

async function copyTable(source: Knex, trx: Knex, { name, key, batch }: (typeof TABLES)[number]): Promise<void> {
  await trx(name).delete();
  for (let after: Knex.Value[] = key.map(() => ""); ;) {
    const later = `(${key.join(", ")}) > (${key.map(() => "?").join(", ")})`;
    const rows: Record<string, Knex.Value>[] = await source(name).whereRaw(later, after).orderBy(key).limit(batch);
    const last = rows.at(-1);
    if (!last) return;
    after = key.map((column) => last[column] ?? "");
    await insertRows(trx, name, Object.keys(last), rows.map(Object.values));
  }
}

/** Copies one moment of a store into an empty SQL one, and verifies the copy before it commits: all of it, or nothing. */
export const copyStorage = ({ db, log }: Storage, target: Storage): Promise<Verification> =>
  snapshot(db, async (trx) => {
    if (isPostgres(trx)) await trx.raw("set local idle_in_transaction_session_timeout = 0");
    return copyInto(target, { db: trx, log: log instanceof SqlEventLog ? new SqlEventLog(trx) : log });
  });

function copyInto(target: Storage, source: Pick<Storage, "db" | "log">): Promise<Verification> {
  return target.db.transaction(async (trx) => {
    await takeTurn(trx, "append");
    if ((await trx("events").first("seq")) || (await trx("tokens").first("name"))) {
      throw new AnimaError("CONFLICT", "That database already holds a Habitat. Name an empty one.");
    }
    for (const table of TABLES) await copyTable(source.db, trx, table);
    const heads = new Map<string, Head>();
    for (let after: Cursor | null = null; ;) {
      const { events, cursor } = await source.log.readAll(after, 4000);
      if (events.length === 0) break;
      await insertEvents(
        trx,
        events.map((event) => ({ event, json: JSON.stringify(event.data) })),
      );
      for (const { stream, pos, hash } of events) heads.set(stream, { pos, hash });
      after = cursor;
    }
    const log = new SqlEventLog(trx);
    const verified = await verifyLog({ log, blobs: new SqlBlobStore(trx) }, new Map());
    for (const [stream, head] of heads) {
      if (!isDeepStrictEqual(await log.head(stream), head))
        verified.faults.push(`${stream} does not end as its original does.`);
    }
    if (verified.faults.length > 0) throw new AnimaError("STORAGE_ERROR", `Nothing was copied. ${verified.faults[0]}`);
    return verified;
  });
}
