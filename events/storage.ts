import type { Knex } from "knex";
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
  close(): Promise<void>;
}

export async function openStorage({ sqliteFile }: { sqliteFile: string }): Promise<Storage> {
  const db = openSqlite(sqliteFile);
  try {
    await migrate(db);
  } catch (error) {
    await db.destroy();
    throw storageError(error);
  }
  const log = new SqlEventLog(db);
  return {
    db,
    log,
    blobs: new SqlBlobStore(db),
    settings: new SettingsTable(db),
    async close() {
      await log.close();
      await db.destroy();
    },
  };
}
