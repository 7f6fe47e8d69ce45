import type { Knex } from "knex";
import { PRIVATE_WORLD, type WorldEvent } from "../domain/world/events.ts";
import type { StoredEvent } from "../events/log.ts";
import { upsertRows } from "../events/sql/rows.ts";
import { byStream, loadStates, type Projection } from "./projection.ts";

export interface WorldView {
  id: string;
  stableKey: string | null;
  title: string;
  preferences?: string;
}

const TABLE = "view_worlds";

function evolve(world: WorldView, { type, data }: WorldEvent): WorldView {
  if (type === "WorldCreated") return { id: world.id, stableKey: data.stableKey, title: data.title };
  if (type === "WorldRenamed") return { ...world, title: data.title };
  return type === "PreferencesSet" ? { ...world, preferences: data.text } : world;
}

export class Worlds implements Projection {
  readonly tables = [TABLE];

  constructor(private readonly db: Knex) {}

  async create(db: Knex): Promise<void> {
    await db.schema.createTable(TABLE, (table) => {
      table.text("id").primary();
      table.text("stable_key");
      table.text("state").notNullable();
    });
    await db.raw("create unique index ?? on ?? (stable_key) where stable_key is not null", [`${TABLE}_key`, TABLE]);
  }

  async apply(trx: Knex, events: StoredEvent[]): Promise<undefined> {
    const groups = byStream<WorldEvent>("world", events);
    const states = await loadStates<WorldView>(trx, TABLE, [...groups.keys()]);
    const rows = [...groups].map(([id, group]) => {
      // Only the private World's stream starts without `WorldCreated`.
      const world = group.reduce(evolve, states.get(id) ?? { ...PRIVATE_WORLD, id });
      return [id, world.stableKey, JSON.stringify(world)];
    });
    await upsertRows(trx, TABLE, ["id", "stable_key", "state"], 1, rows);
  }

  async get(id: string): Promise<WorldView | undefined> {
    return (await loadStates<WorldView>(this.db, TABLE, [id])).get(id);
  }

  async byKey(stableKey: string): Promise<WorldView | undefined> {
    const [state]: string[] = await this.db(TABLE).where({ stable_key: stableKey }).pluck("state");
    return state ? JSON.parse(state) : undefined;
  }

  /** The projects' Worlds, by title. */
  async list(): Promise<WorldView[]> {
    const states: string[] = await this.db(TABLE).whereNotNull("stable_key").orderBy("id").pluck("state");
    return states.map((state): WorldView => JSON.parse(state)).sort((a, b) => a.title.localeCompare(b.title));
  }

  async preferences(): Promise<string> {
    return (await this.get(PRIVATE_WORLD.id))?.preferences ?? "";
  }
}
