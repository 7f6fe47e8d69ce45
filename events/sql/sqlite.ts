import { closeSync, openSync } from "node:fs";
import type Database from "better-sqlite3";
import knex, { type Knex } from "knex";
// @ts-expect-error knex documents passing a dialect's class as `client`, but ships no types for the classes
import KnexSqlite from "knex/lib/dialects/better-sqlite3/index.js";

const CACHED_STATEMENTS = 200;

/** knex prepares each query anew, and begins deferred transactions, which fail at once when another process writes. */
function tunePrepare(connection: Database.Database): void {
  const prepare = connection.prepare.bind(connection);
  const statements = new Map<string, Database.Statement>();
  connection.prepare = ((sql: string) => {
    let statement = statements.get(sql);
    if (!statement) {
      statement = prepare(sql === "BEGIN;" ? "BEGIN IMMEDIATE" : sql);
      if (statements.size >= CACHED_STATEMENTS) statements.clear();
      if (sql.length < 2000) statements.set(sql, statement);
    }
    return statement;
  }) as typeof connection.prepare;
}

export function openSqlite(filename: string): Knex {
  // SQLite gives its write-ahead log the mode of the database file.
  closeSync(openSync(filename, "a", 0o600));
  return knex({
    client: KnexSqlite as typeof Knex.Client,
    connection: { filename },
    useNullAsDefault: true,
    // An error message must not repeat the values of its query: they may be keys, or a megabyte of text.
    compileSqlOnError: false,
    pool: {
      min: 1,
      max: 1,
      afterCreate(connection: Database.Database, done: (error: unknown) => void) {
        try {
          connection.pragma("busy_timeout = 10000");
          connection.pragma("journal_mode = WAL");
          connection.pragma("synchronous = FULL");
          connection.pragma("secure_delete = ON");
          connection.pragma("wal_autocheckpoint = 250");
          connection.pragma("journal_size_limit = 1100000");
          tunePrepare(connection);
          done(null);
        } catch (error) {
          done(error);
        }
      },
    },
  });
}
