import type { Knex } from "knex";

export const isPostgres = (db: Knex): boolean => db.client.dialect === "postgresql";

export async function rawRows<Row>(db: Knex, sql: string, bindings: readonly Knex.RawBinding[] = []): Promise<Row[]> {
  const result = await db.raw(sql, bindings);
  return isPostgres(db) ? result.rows : result;
}

/** The first keys of Anima's advisory locks. */
export const LOCKS = { node: 26_580, append: 26_581, schema: 26_582, named: 26_583, settings: 26_584 } as const;

/** Makes transactions take turns, until this one ends. In SQLite every writer does already. */
export async function takeTurn(trx: Knex, lock: keyof typeof LOCKS): Promise<void> {
  if (isPostgres(trx)) await trx.raw(`select pg_advisory_xact_lock(${LOCKS[lock]}, 0)`);
}

/** Several reads that see the same moment. */
export const snapshot = <T>(db: Knex, read: (trx: Knex) => Promise<T>): Promise<T> =>
  db.transaction(read, isPostgres(db) ? { isolationLevel: "repeatable read" } : {});
