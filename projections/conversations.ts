import { hash } from "node:crypto";
import type { Knex } from "knex";
import type { RecordedEvent } from "../domain/conversation/events.ts";
import { type ConversationState, evolve, NO_CONVERSATION, statusOf } from "../domain/conversation/state.ts";
import type { StoredEvent } from "../events/log.ts";
import { upsertRows } from "../events/sql/rows.ts";
import { type ConversationView, viewOf } from "./conversation-view.ts";
import { Feed } from "./feed.ts";
import { byStream, IDS_PER_QUERY, loadStates, type Projection } from "./projection.ts";

export interface ListFilter {
  platform: string;
  archived: boolean;
  outpostInstanceId?: string | null;
  workspaceRoot?: string | null;
  /** The last conversation of the page before. */
  after?: { activeAt: string; id: string } | null;
  limit?: number;
}

export const CONVERSATIONS = "view_conversations";
const COLUMNS = [
  "id",
  "platform",
  "archived",
  "running",
  "active_at",
  "world_id",
  "outpost_id",
  "root_hash",
  "head_pos",
  "state",
];

/** A path can be longer than PostgreSQL indexes. */
const rootHash = (root: string | undefined): string =>
  hash("sha256", JSON.stringify(root ?? null), "base64").slice(0, 22);

function toRow(id: string, state: ConversationState): Knex.Value[] {
  const { platform, archived, turn, activeAt, world, outpostInstanceId, headPos } = state;
  const place = [world?.id ?? null, outpostInstanceId, rootHash(state.workspace?.root)];
  return [id, platform, archived, turn !== null, activeAt, ...place, headPos, JSON.stringify(state)];
}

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
    state.world,
    state.worldOffer,
    state.workspace?.worktree?.removed,
  ]);

export async function loadViews(db: Knex, ids: string[]): Promise<Map<string, ConversationView>> {
  const states = await loadStates<ConversationState>(db, CONVERSATIONS, ids);
  return new Map(states.entries().map(([id, state]) => [id, viewOf(id, state)]));
}

export class Conversations implements Projection {
  readonly tables = [CONVERSATIONS];
  readonly changes = new Feed<ConversationView>(({ id }) => id);
  /** Reading and parsing states is most of a list's cost, so each is kept until its row has moved on. */
  readonly #listed = new Map<string, ConversationView>();

  constructor(private readonly db: Knex) {}

  async create(db: Knex): Promise<void> {
    await db.schema.createTable(CONVERSATIONS, (table) => {
      table.text("id").primary();
      table.text("platform").notNullable();
      table.boolean("archived").notNullable();
      table.boolean("running").notNullable().index();
      table.text("active_at").notNullable();
      table.text("world_id").index();
      table.text("outpost_id").index();
      table.text("root_hash").notNullable();
      table.integer("head_pos").notNullable();
      table.text("state").notNullable();
      table.index(["platform", "archived", "active_at", "id", "head_pos"], `${CONVERSATIONS}_list`);
      table.index(["root_hash", "platform", "archived", "active_at", "id"], `${CONVERSATIONS}_root`);
    });
  }

  async apply(trx: Knex, events: StoredEvent[]): Promise<ConversationView[]> {
    const groups = byStream<RecordedEvent>("conversation", events);
    const states = await loadStates<ConversationState>(trx, CONVERSATIONS, [...groups.keys()]);
    const changed: ConversationView[] = [];
    const rows: Knex.Value[][] = [];
    for (const [id, group] of groups) {
      const before = states.get(id) ?? NO_CONVERSATION;
      const state = group.reduce(evolve, before);
      if (listed(state) !== listed(before)) changed.push(viewOf(id, state));
      if (state.deleted) await trx(CONVERSATIONS).where({ id }).delete();
      else rows.push(toRow(id, state));
    }
    await upsertRows(trx, CONVERSATIONS, COLUMNS, 1, rows);
    for (const id of groups.keys()) this.#listed.delete(id);
    return changed;
  }

  async get(id: string, db = this.db): Promise<ConversationView | undefined> {
    return (await loadViews(db, [id])).get(id);
  }

  /** Newest activity first. */
  async list(filter: ListFilter, among?: ReadonlyMap<string, unknown>): Promise<ConversationView[]> {
    const { platform, archived, outpostInstanceId, workspaceRoot, after, limit } = filter;
    const query = this.db(CONVERSATIONS).where({ platform, archived }).select("id", "head_pos");
    query.orderBy("active_at", "desc").orderBy("id", "desc");
    if (outpostInstanceId != null) query.where({ outpost_id: outpostInstanceId });
    if (workspaceRoot != null) query.where({ root_hash: rootHash(workspaceRoot) });
    if (after) query.whereRaw("(active_at, id) < (?, ?)", [after.activeAt, after.id]);
    if (among && among.size <= IDS_PER_QUERY) query.whereIn("id", [...among.keys()]);
    if (limit && !among) query.limit(limit);
    const all: { id: string; head_pos: number }[] = await query;
    const rows = all.filter(({ id }) => among?.has(id) ?? true).slice(0, limit);
    const kept = rows.map(({ id }) => this.#listed.get(id));
    const stale = rows.filter(({ head_pos }, index) => kept[index]?.headPos !== head_pos).map(({ id }) => id);
    const loaded = await loadViews(this.db, stale);
    for (const [id, view] of loaded) this.#listed.set(id, view);
    return rows.map(({ id }, index) => loaded.get(id) ?? kept[index]).filter((view) => view !== undefined);
  }

  /** How far each conversation's stream had come when it was last applied. */
  async positions(): Promise<Map<string, number>> {
    const rows: { id: string; head_pos: number }[] = await this.db(CONVERSATIONS).select("id", "head_pos");
    return new Map(rows.map(({ id, head_pos }) => [id, head_pos]));
  }

  outpostsWithOpenTurn(): Promise<string[]> {
    return this.db(CONVERSATIONS).where({ running: true }).whereNotNull("outpost_id").pluck("outpost_id");
  }

  withOpenTurn(): Promise<ConversationView[]> {
    return this.#views(this.db(CONVERSATIONS).where({ running: true }));
  }

  /** Archived ones too. */
  inWorktrees(outpostId: string): Promise<ConversationView[]> {
    return this.#views(this.db(CONVERSATIONS).where({ outpost_id: outpostId }).where("state", "like", '%"worktree":%'));
  }

  async #views(query: Knex.QueryBuilder): Promise<ConversationView[]> {
    const rows: { id: string; state: string }[] = await query.select("id", "state");
    return rows.map(({ id, state }) => viewOf(id, JSON.parse(state)));
  }
}
