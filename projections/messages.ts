import type { Knex } from "knex";
import type { RecordedEvent } from "../domain/conversation/events.ts";
import { streamName } from "../domain/event.ts";
import { foldEvents } from "../domain/transcript/fold.ts";
import { type Item, isOpen } from "../domain/transcript/items.ts";
import type { EventLog, StoredEvent } from "../events/log.ts";
import { upsertRows } from "../events/sql/rows.ts";
import type { Conversations, ConversationView } from "./conversations.ts";
import { byStream, type Projection } from "./projection.ts";

export interface MessagePage {
  items: Item[];
  fromPos: number | null;
  hasMoreBefore: boolean;
  headPos: number;
  conversation: ConversationView;
}

const TABLE = "view_messages";
const COLUMNS = ["conversation", "pos", "in_play", "item"];

/** A finished call's arguments and result are most of a conversation's bytes, so they are read from the log instead. */
const slim = (item: Item): Item =>
  item.role === "tool" && item.state === "done" ? { ...item, args: undefined, result: undefined } : item;

/** The transcript fold's items, by conversation and position. */
export class Messages implements Projection {
  readonly tables = [TABLE];

  constructor(
    private readonly db: Knex,
    private readonly log: EventLog,
    private readonly conversations: Conversations,
  ) {}

  async create(db: Knex): Promise<void> {
    await db.schema.createTable(TABLE, (table) => {
      table.text("conversation").notNullable();
      table.integer("pos").notNullable();
      // The items that the fold may still change.
      table.boolean("in_play").notNullable();
      table.text("item").notNullable();
      table.primary(["conversation", "pos"]);
    });
    await db.raw(`create index ${TABLE}_in_play on ${TABLE} (conversation, pos) where in_play`);
  }

  async apply(trx: Knex, events: StoredEvent[]): Promise<undefined> {
    const groups = byStream<RecordedEvent>("conversation", events);
    if (groups.size === 0) return;
    const tails = new Map([...groups.keys()].map((id) => [id, [] as Item[]]));
    const stored: { conversation: string; item: string }[] = await trx(TABLE)
      .whereIn("conversation", [...groups.keys()])
      .whereRaw("in_play")
      .orderBy(["conversation", "pos"])
      .select("conversation", "item");
    for (const { conversation, item } of stored) tails.get(conversation)?.push(JSON.parse(item));

    const rows: Knex.Value[][] = [];
    for (const [conversation, group] of groups) {
      if (group.at(-1)?.type === "ConversationDeleted") await trx(TABLE).where({ conversation }).delete();
      const items = foldEvents(group, tails.get(conversation));
      for (const item of items) {
        rows.push([conversation, item.pos, isOpen(item) || item === items.at(-1), JSON.stringify(slim(item))]);
      }
    }
    await upsertRows(trx, TABLE, COLUMNS, 2, rows);
  }

  /** The last `limit` items before `beforePos`; `undefined` when there is no such conversation. */
  async page(conversation: string, beforePos: number | undefined, limit: number): Promise<MessagePage | undefined> {
    // One transaction, so that the items are exactly those at `headPos`.
    const [view, rows] = await this.db.transaction(async (trx) => {
      const query = trx(TABLE)
        .where({ conversation })
        .orderBy("pos", "desc")
        .limit(limit + 1);
      if (beforePos !== undefined) query.where("pos", "<", beforePos);
      return [await this.conversations.get(conversation, trx), (await query.pluck("item")) as string[]] as const;
    });
    if (!view) return undefined;
    const items = rows
      .slice(0, limit)
      .reverse()
      .map((row): Item => JSON.parse(row));
    await this.#restoreCalls(conversation, items);
    const fromPos = items[0]?.pos ?? null;
    return { items, fromPos, hasMoreBefore: rows.length > limit, headPos: view.state.headPos, conversation: view };
  }

  async #restoreCalls(conversation: string, items: Item[]): Promise<void> {
    const calls = items.filter((item) => item.role === "tool").filter(({ state }) => state === "done");
    const positions = calls.flatMap(({ pos, rev }) => [pos, rev]);
    const events = (await this.log.readAt(streamName("conversation", conversation), positions)) as RecordedEvent[];
    const at = new Map(events.map((event) => [event.pos, event]));
    for (const call of calls) {
      const [requested, completed] = [at.get(call.pos), at.get(call.rev)];
      if (requested?.type === "ToolCallRequested") call.args = requested.data.args;
      if (completed?.type === "ToolCallCompleted") call.result = completed.data;
    }
  }
}
