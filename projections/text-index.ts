import type { Knex } from "knex";
import { isPostgres } from "../events/sql/dialect.ts";
import type { Term } from "./search-terms.ts";
import { postgresIndex } from "./text-index-postgres.ts";
import { sqliteIndex } from "./text-index-sqlite.ts";

export interface IndexedText {
  /** The conversation's number. */
  owner: number;
  pos: number;
  text: string;
}

/** The read models' only SQL that belongs to one dialect. */
export interface TextIndex {
  create(db: Knex): Promise<void>;
  add(trx: Knex, texts: IndexedText[]): Promise<void>;
  /** Each text must be exactly as it was added. */
  remove(trx: Knex, texts: IndexedText[]): Promise<void>;
  /** Clears whatever removed texts have left behind. */
  purge?(trx: Knex): Promise<void>;
  /** For each owner that has the term, the last position that does. */
  find(db: Knex, term: Term): Promise<{ owner: number; pos: number }[]>;
}

export const textIndex = (db: Knex): TextIndex => (isPostgres(db) ? postgresIndex : sqliteIndex);
