import type { Knex } from "knex";
import type { RecordedEvent } from "../domain/conversation/events.ts";
import { type ConversationState, evolve, NO_CONVERSATION, statusOf } from "../domain/conversation/state.ts";
import type { StoredEvent } from "../events/log.ts";
import { upsertRows } from "../events/sql/rows.ts";
import { Feed } from "./feed.ts";
import { byStream, loadStates, type Projection } from "./projection.ts";

export interface ConversationView {
  id: string;
  state: ConversationState;
}

const TABLE = "view_conversations";
const COLUMNS = ["id", "platform", "archived", "running", "active_at", "state"];

/** What a list shows. Streamed text changes none of it, and so wakes no list. */
const listed = (state: ConversationState): string =>
  JSON.stringify([
    statusOf(state),
    state.title,
    state.mode,
    state.model,
    state.archived,
    state.deleted,
    state.activeAt,
  ]);

export class Conversations implements Projection {
  readonly tables = [TABLE];
  readonly changes = new Feed<ConversationView>(({ id }) => id);

  constructor(private readonly db: Knex) {}

  async create(db: Knex): Promise<void> {
    await db.schema.createTable(TABLE, (table) => {
      table.text("id").primary();
      table.text("platform").notNullable();
      table.boolean("archived").notNullable();
      table.boolean("running").notNullable().index();
      table.text("active_at").notNullable();
      table.text("state").notNullable();
      table.index(["platform", "archived", "active_at"]);
    });
  }

  async apply(trx: Knex, events: StoredEvent[]): Promise<() => void> {
    const groups = byStream<RecordedEvent>("conversation", events);
    const states = await loadStates<ConversationState>(trx, TABLE, [...groups.keys()]);
    const changed: ConversationView[] = [];
    const rows: Knex.Value[][] = [];
    for (const [id, group] of groups) {
      const before = states.get(id) ?? NO_CONVERSATION;
      const state = group.reduce(evolve, before);
      if (listed(state) !== listed(before)) changed.push({ id, state });
      if (state.deleted) await trx(TABLE).where({ id }).delete();
      else rows.push([id, state.platform, state.archived, state.turn !== null, state.activeAt, JSON.stringify(state)]);
    }
    await upsertRows(trx, TABLE, COLUMNS, 1, rows);
    return () => this.changes.publish(changed);
  }

  async get(id: string, db = this.db): Promise<ConversationView | undefined> {
    const state = (await loadStates<ConversationState>(db, TABLE, [id])).get(id);
    return state && { id, state };
  }

  async list(filter: { platform: string; archived: boolean }): Promise<ConversationView[]> {
    const rows: { id: string; state: string }[] = await this.db(TABLE)
      .where(filter)
      .orderBy("active_at", "desc")
      .select("id", "state");
    return rows.map(({ id, state }) => ({ id, state: JSON.parse(state) }));
  }

  withOpenTurn(): Promise<string[]> {
    return this.db(TABLE).where({ running: true }).pluck("id");
  }
}
