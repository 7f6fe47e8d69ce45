import type { Knex } from "knex";

/** Values that are neither events nor projections, such as provider keys. */
export class SettingsTable {
  constructor(private readonly db: Knex) {}

  async get(key: string): Promise<unknown> {
    const row: { value: string } | undefined = await this.db("settings").where({ key }).first("value");
    return row && JSON.parse(row.value);
  }

  async set(key: string, value: unknown): Promise<void> {
    await this.db("settings")
      .insert({ key, value: JSON.stringify(value) })
      .onConflict("key")
      .merge();
  }
}
