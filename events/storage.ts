import type { Knex } from "knex";
import { AnimaError } from "../domain/errors.ts";
import type { Cluster } from "./cluster.ts";
import { IN_EVENTSTORE } from "./eventstore/setting.ts";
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

export type StorageLocation = ({ sqliteFile: string } | { databaseUrl: string }) & { eventStoreUrl?: string };

async function openLog(db: Knex, cluster: Cluster | undefined, eventStoreUrl: string | undefined): Promise<EventLog> {
  if (eventStoreUrl) return (await import("./eventstore/open.ts")).openEventStore(eventStoreUrl, db);
  if (await new SettingsTable(db).get(IN_EVENTSTORE))
    throw new AnimaError("CONFLICT", "This Habitat's events are in EventStoreDB. Set ANIMA_EVENTSTORE_URL.");
  return new SqlEventLog(db, cluster);
}

export async function openStorage(location: StorageLocation): Promise<Storage> {
  const { db, cluster } =
    "databaseUrl" in location
      ? (await import("./postgres/open.ts")).openPostgres(location.databaseUrl)
      : { db: openSqlite(location.sqliteFile), cluster: undefined };
  let log: EventLog;
  try {
    await migrate(db);
    log = await openLog(db, cluster, location.eventStoreUrl);
  } catch (error) {
    await db.destroy();
    throw storageError(error);
  }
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
