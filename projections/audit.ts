import type { Knex } from "knex";
import type { RecordedEvent } from "../domain/conversation/events.ts";
import { AnimaError } from "../domain/errors.ts";
import type { StoredEvent } from "../events/log.ts";
import { upsertRows } from "../events/sql/rows.ts";
import { type AuditEntry, type AuditKind, foldAudit, mayChange } from "./audit-entries.ts";
import type { ConversationView } from "./conversation-view.ts";
import { CONVERSATIONS, loadViews } from "./conversations.ts";
import { byStream, loadInPlay, type Projection } from "./projection.ts";

export interface AuditFilter {
  /** Milliseconds since 1970; `from` is included and `to` is not. */
  from?: number;
  to?: number;
  worldId?: string | null;
  outpostInstanceId?: string | null;
  conversationId?: string | null;
  kind?: AuditKind | null;
  before?: string | null;
  limit: number;
}

export type PlacedEntry = AuditEntry & { conversation: ConversationView };

const TABLE = "view_audit";
const COLUMNS = ["conversation", "pos", "in_play", "at", "kind", "item"];

const startsAfresh = ({ type }: RecordedEvent) => type === "ConversationForked" || type === "ConversationDeleted";

function parseCursor(cursor: string): Knex.Value[] {
  const [, at, pos, conversation] = /^(\d{1,15}):(\d{1,9}):(.+)$/.exec(cursor) ?? [];
  if (!conversation) throw new AnimaError("BAD_INPUT", "before must be the `next` of an earlier page.");
  return [Number(at), conversation, Number(pos)];
}

/** What was done, or refused, on the outposts. Where it happened is the conversation's, which never moves. */
export class Audit implements Projection {
  readonly tables = [TABLE];

  constructor(private readonly db: Knex) {}

  async create(db: Knex): Promise<void> {
    await db.schema.createTable(TABLE, (table) => {
      table.text("conversation").notNullable();
      table.integer("pos").notNullable();
      table.boolean("in_play").notNullable();
      table.bigInteger("at").notNullable().index();
      // Null for a routine call, which is not shown.
      table.text("kind");
      table.text("item").notNullable();
      table.primary(["conversation", "pos"]);
    });
    await db.raw(`create index ${TABLE}_in_play on ${TABLE} (conversation, pos) where in_play`);
  }

  async apply(trx: Knex, events: StoredEvent[]): Promise<undefined> {
    const groups = byStream<RecordedEvent>("conversation", events);
    const stored = await loadInPlay<AuditEntry>(trx, TABLE, [...groups.keys()]);
    const rows: Knex.Value[][] = [];
    for (const [conversation, group] of groups) {
      if (group.some(startsAfresh)) await trx(TABLE).where({ conversation }).delete();
      const open = stored.get(conversation) ?? [];
      for (const entry of foldAudit(open, group)) {
        const { pos, at, kind, routine } = entry;
        const inPlay = mayChange(entry);
        if (inPlay || !routine) {
          rows.push([conversation, pos, inPlay, Date.parse(at), routine ? null : kind, JSON.stringify(entry)]);
        } else if (open.includes(entry)) await trx(TABLE).where({ conversation, pos }).delete();
      }
    }
    await upsertRows(trx, TABLE, COLUMNS, 2, rows);
  }

  /** Newest first. */
  async page(filter: AuditFilter): Promise<{ entries: PlacedEntry[]; next: string | null }> {
    const { from, to, worldId, outpostInstanceId, conversationId, kind, before, limit } = filter;
    const query = this.db(TABLE).whereNotNull("kind");
    const within = (place: object) => query.whereIn("conversation", this.db(CONVERSATIONS).where(place).select("id"));
    if (from !== undefined) query.where("at", ">=", from);
    if (to !== undefined) query.where("at", "<", to);
    if (worldId != null) within({ world_id: worldId });
    if (outpostInstanceId != null) within({ outpost_id: outpostInstanceId });
    if (conversationId != null) query.where({ conversation: conversationId });
    if (kind) query.where({ kind });
    if (before != null) query.whereRaw("(at, conversation, pos) < (?, ?, ?)", parseCursor(before));
    for (const column of ["at", "conversation", "pos"]) query.orderBy(column, "desc");
    const rows: { conversation: string; at: number; pos: number; item: string }[] = await query
      .limit(limit + 1)
      .select("conversation", "at", "pos", "item");
    const shown = rows.slice(0, limit);
    const ids = [...new Set(shown.map(({ conversation }) => conversation))];
    const views = await loadViews(this.db, ids);
    const entries = shown.flatMap(({ conversation: id, item }): PlacedEntry[] => {
      const conversation = views.get(id);
      return conversation ? [{ ...(JSON.parse(item) as AuditEntry), conversation }] : [];
    });
    const last = rows.length > limit ? shown.at(-1) : undefined;
    return { entries, next: last ? `${last.at}:${last.pos}:${last.conversation}` : null };
  }
}
