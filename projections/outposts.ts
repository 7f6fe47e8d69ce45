import type { Knex } from "knex";
import type { Recorded } from "../domain/event.ts";
import type { OutpostEvent } from "../domain/outpost/events.ts";
import { evolveOutpost, NO_OUTPOST, type OutpostState } from "../domain/outpost/state.ts";
import type { StoredEvent } from "../events/log.ts";
import { upsertRows } from "../events/sql/rows.ts";
import { Feed } from "./feed.ts";
import { byStream, loadStates, type Projection } from "./projection.ts";

export interface OutpostView {
  id: string;
  state: OutpostState;
}

const TABLE = "view_outposts";

export class Outposts implements Projection {
  readonly tables = [TABLE];
  readonly changes = new Feed<OutpostView>(({ id }) => id);

  constructor(private readonly db: Knex) {}

  async create(db: Knex): Promise<void> {
    await db.schema.createTable(TABLE, (table) => {
      table.text("id").primary();
      table.text("state").notNullable();
    });
  }

  async apply(trx: Knex, events: StoredEvent[]): Promise<OutpostView[]> {
    const groups = byStream<Recorded<OutpostEvent>>("outpost", events);
    const states = await loadStates<OutpostState>(trx, TABLE, [...groups.keys()]);
    const changed = [...groups].map(([id, group]) => ({
      id,
      state: group.reduce(evolveOutpost, states.get(id) ?? NO_OUTPOST),
    }));
    const rows = changed.map(({ id, state }) => [id, JSON.stringify(state)]);
    await upsertRows(trx, TABLE, ["id", "state"], 1, rows);
    return changed;
  }

  async list(): Promise<OutpostView[]> {
    const rows: { id: string; state: string }[] = await this.db(TABLE).orderBy("id").select("id", "state");
    return rows.map(({ id, state }) => ({ id, state: JSON.parse(state) }));
  }
}
