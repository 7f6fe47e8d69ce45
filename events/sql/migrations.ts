import type { Knex } from "knex";
import { nanoid } from "nanoid";
import { AnimaError } from "../../domain/errors.ts";

/** The tables that hold facts. Read models are not migrated: they are rebuilt. Never change a released entry. */
const MIGRATIONS: Record<string, (db: Knex) => Promise<void>> = {
  async "001-log"(db) {
    await db.schema
      .createTable("events", (table) => {
        table.specificType("seq", "integer primary key");
        table.text("stream").notNullable();
        table.integer("pos").notNullable();
        table.text("type").notNullable();
        table.integer("version").notNullable();
        table.bigInteger("at").notNullable();
        table.text("actor").notNullable();
        table.binary("hash").notNullable();
        table.text("data").notNullable();
        table.unique(["stream", "pos"]);
      })
      .createTable("blobs", (table) => {
        table.text("hash").primary();
        table.binary("bytes").notNullable();
      })
      .createTable("blob_refs", (table) => {
        table.text("stream").notNullable();
        table.text("hash").notNullable().index();
        table.primary(["stream", "hash"]);
      })
      .createTable("tokens", (table) => {
        table.text("name").primary();
        table.text("hash").notNullable().unique();
        table.text("role").notNullable();
        table.text("created_at").notNullable();
      })
      .createTable("settings", (table) => {
        table.text("key").primary();
        table.text("value").notNullable();
      })
      .createTable("checkpoints", (table) => {
        table.text("name").primary();
        table.integer("version").notNullable();
        table.text("cursor");
      });
    await db("settings").insert({ key: "habitat_id", value: JSON.stringify(nanoid()) });
  },
};

const migrationSource: Knex.MigrationSource<string> = {
  getMigrations: async () => Object.keys(MIGRATIONS),
  getMigrationName: (name) => name,
  getMigration: async (name) => ({
    up: async (db) => MIGRATIONS[name]?.(db),
    down: () => Promise.reject(new Error("The log is never migrated backwards")),
  }),
};

export async function migrate(db: Knex): Promise<void> {
  const applied: string[] = (await db.schema.hasTable("knex_migrations"))
    ? await db("knex_migrations").pluck("name")
    : [];
  if (applied.some((name) => !(name in MIGRATIONS))) {
    throw new AnimaError("STORAGE_ERROR", "This data was written by a newer Anima. Upgrade Anima to open it.");
  }
  if (applied.length === Object.keys(MIGRATIONS).length) return;
  // One transaction, so that two processes starting on an empty home take turns.
  await db.transaction((trx) => trx.migrate.latest({ migrationSource }));
}
