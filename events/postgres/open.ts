import knex, { type Knex } from "knex";
import pg from "pg";
import { AnimaError } from "../../domain/errors.ts";
import { PostgresCluster } from "./cluster.ts";

const types = new pg.TypeOverrides();
// Positions and times stay far below 2^53.
types.setTypeParser(pg.types.builtins.INT8, Number);

export function openPostgres(url: string): { db: Knex; cluster: PostgresCluster } {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw new AnimaError("BAD_INPUT", "ANIMA_DATABASE_URL looks like postgres://user:password@host:5432/database.");
  }
  const quiet = () => {};
  const db = knex({
    client: "pg",
    // A node that freezes inside a transaction must not keep the others from appending.
    connection: {
      connectionString: url,
      types,
      keepAlive: true,
      idle_in_transaction_session_timeout: 6000,
    } as Knex.PgConnectionConfig,
    compileSqlOnError: false,
    acquireConnectionTimeout: 10_000,
    pool: { min: 0, max: 10 },
    log: { warn: quiet, error: quiet },
  });
  return { db, cluster: new PostgresCluster(db, url) };
}
