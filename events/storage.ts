import type { Knex } from "knex";
import type { Cluster } from "./cluster.ts";
import type { BlobStore, EventLog } from "./log.ts";
import { storageError } from "./sql/errors.ts";
import { migrate } from "./sql/migrations.ts";
import { SettingsTable } from "./sql/settings.ts";
import { SqlBlobStore } from "./sql/sql-blobs.ts";
import { SqlEventLog } from "./sql/sql-log.ts";
import { openSqlite } from "./sql/sqlite.ts";

export interface Storage {
  db: Knex;
  log: EventLog;
  blobs: BlobStore;
  settings: SettingsTable;
  /** With PostgreSQL. */
  cluster?: Cluster;
  close(): Promise<void>;
}

export type StorageLocation = { sqliteFile: string } | { databaseUrl: string };

export async function openStorage(location: StorageLocation): Promise<Storage> {
  const { db, cluster } =
    "databaseUrl" in location
      ? (await import("./postgres/open.ts")).openPostgres(location.databaseUrl)
      : { db: openSqlite(location.sqliteFile), cluster: undefined };
  try {
    await migrate(db);
  } catch (error) {
    await db.destroy();
    throw storageError(error);
  }
  const log = new SqlEventLog(db, cluster);
  return {
    db,
    log,
    cluster,
    blobs: new SqlBlobStore(db),
    settings: new SettingsTable(db),
    async close() {
      await log.close();
      await cluster?.close();
      await db.destroy();
    },
  };
}
