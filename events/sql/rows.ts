import type { Knex } from "knex";
import { AnimaError } from "../../domain/errors.ts";
import { EVENT_VERSION } from "../../domain/event.ts";
import type { Sealed } from "../hash-chain.ts";
import type { StoredEvent } from "../log.ts";
import { isPostgres } from "./dialect.ts";

export interface EventRow {
  seq: number;
  stream: string;
  pos: number;
  type: string;
  version: number;
  at: number;
  actor: string;
  hash: string;
  data: string;
}

export function fromRow({ stream, pos, type, version, at, actor, hash, data }: EventRow): StoredEvent {
  if (version > EVENT_VERSION) {
    throw new AnimaError("STORAGE_ERROR", `Event ${pos} of ${stream} was written by a newer Anima. Upgrade Anima.`);
  }
  try {
    const iso = new Date(Number(at)).toISOString();
    return { stream, pos, type, version, at: iso, actor, hash, data: JSON.parse(data) };
  } catch {
    throw new AnimaError("STORAGE_ERROR", `Event ${pos} of ${stream} is damaged and cannot be read.`);
  }
}

const COLUMNS = ["stream", "pos", "type", "version", "at", "actor", "hash", "data"];

/** The columns of an `EventRow`. A `Buffer` for each hash would be a third of the cost of reading. */
export function rowColumns(db: Knex): (string | Knex.Raw)[] {
  const hash = db.raw(isPostgres(db) ? "encode(hash, 'hex') as hash" : "lower(hex(hash)) as hash");
  return ["seq", ...COLUMNS.map((column) => (column === "hash" ? hash : column))];
}

export const insertEvents = (trx: Knex, sealed: Sealed[]): Promise<void> =>
  insertRows(
    trx,
    "events",
    COLUMNS,
    sealed.map(({ event: { stream, pos, type, version, at, actor, hash }, json }) => [
      ...[stream, pos, type, version, Date.parse(at), actor],
      ...[Buffer.from(hash, "hex"), json],
    ]),
  );

const ROWS_PER_INSERT = 64;

/** PostgreSQL's text cannot hold NUL. Events never have one, since JSON escapes it; a title in a read model may. */
const withoutNul = (value: Knex.Value): Knex.Value =>
  typeof value === "string" ? value.replaceAll("\0", "\ufffd") : value;

/**
 * Inserts with plain `values` lists, which every dialect takes. On SQLite knex would build a compound select instead,
 * at several times the cost. `suffix` may add an `on conflict` clause.
 */
export async function insertRows(trx: Knex, table: string, columns: string[], rows: Knex.Value[][], suffix = "") {
  const head = `insert into ${table} (${columns.join(", ")}) values `;
  const tuple = `(${columns.map(() => "?").join(",")})`;
  for (let start = 0; start < rows.length; start += ROWS_PER_INSERT) {
    const some = rows.slice(start, start + ROWS_PER_INSERT);
    await trx.raw(
      `${head}${some.map(() => tuple).join(",")} ${suffix}`,
      isPostgres(trx) ? some.flat().map(withoutNul) : some.flat(),
    );
  }
}

/** Inserts, replacing the rows that have the same values in the first `keyColumns` columns. */
export function upsertRows(trx: Knex, table: string, columns: string[], keyColumns: number, rows: Knex.Value[][]) {
  const updates = columns.slice(keyColumns).map((column) => `${column} = excluded.${column}`);
  const suffix = `on conflict (${columns.slice(0, keyColumns).join(", ")}) do update set ${updates.join(", ")}`;
  return insertRows(trx, table, columns, rows, suffix);
}
