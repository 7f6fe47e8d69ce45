import type { Knex } from "knex";
import type { RecordedEvent } from "../domain/conversation/events.ts";
import { streamName } from "../domain/event.ts";
import { foldEvents } from "../domain/transcript/fold.ts";
import { type Item, isOpen } from "../domain/transcript/items.ts";
import type { EventLog, StoredEvent } from "../events/log.ts";
import { snapshot } from "../events/sql/dialect.ts";
import { upsertRows } from "../events/sql/rows.ts";
import type { ConversationView } from "./conversation-view.ts";
import type { Conversations, ListFilter } from "./conversations.ts";
import { byStream, loadInPlay, type Projection } from "./projection.ts";
import { createSearch, findHits, SEARCH_TABLES, TITLE_POS, type TranscriptChange, updateSearch } from "./search.ts";

export interface MessagePage {
  items: Item[];
  fromPos: number | null;
  hasMoreBefore: boolean;
  headPos: number;
  conversation: ConversationView;
}

export type FoundConversation = ConversationView & { snippet: string };

const TABLE = "view_messages";
const COLUMNS = ["conversation", "pos", "in_play", "item"];
const PLACES_PER_QUERY = 64;

/** A finished call's arguments and result are most of a conversation's bytes, so they are read from the log instead. */
const slim = (item: Item): Item =>
  item.role === "tool" && item.state === "done" ? { ...item, args: undefined, result: undefined } : item;

/** The position from which an event empties the transcript. */
const cutAt = (event: RecordedEvent): number =>
  event.type === "Rewound" ? event.data.toPos : event.type === "ConversationDeleted" ? 0 : Infinity;

const parseItem = (json: string): Item => JSON.parse(json);

/** The transcript fold's items, by conversation and position, and the search index over them. */
export class Messages implements Projection {
  readonly tables = [TABLE, ...SEARCH_TABLES];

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
    await createSearch(db);
  }

  async apply(trx: Knex, events: StoredEvent[]): Promise<undefined> {
    const groups = byStream<RecordedEvent>("conversation", events);
    if (groups.size === 0) return;
    const tails = await loadInPlay<Item>(trx, TABLE, [...groups.keys()]);
    const changes: TranscriptChange[] = [];
    const rows: Knex.Value[][] = [];
    for (const [conversation, events] of groups) {
      const tail = tails.get(conversation) ?? [];
      const cut = events.reduce((lowest, event) => Math.min(lowest, cutAt(event)), Infinity);
      const before = cut === Infinity ? tail : await this.#takeFrom(trx, conversation, cut, tail);
      const after = foldEvents(events, [...before]);
      for (const item of after) {
        rows.push([conversation, item.pos, isOpen(item) || item === after.at(-1), JSON.stringify(slim(item))]);
      }
      changes.push({ conversation, events, before, after });
    }
    await upsertRows(trx, TABLE, COLUMNS, 2, rows);
    await updateSearch(trx, changes);
  }

  /** Deletes the rows from `pos` on. Gives `tail` with them, and with the item that becomes the last. */
  async #takeFrom(trx: Knex, conversation: string, pos: number, tail: Item[]): Promise<Item[]> {
    const where = (operator: string, bound: number) => trx(TABLE).where({ conversation }).where("pos", operator, bound);
    const from: number = (await where("<", pos).max({ pos: "pos" }).first())?.pos ?? pos;
    const taken: string[] = await where(">=", from).orderBy("pos").pluck("item");
    await where(">=", pos).delete();
    return [...tail.filter((item) => item.pos < from), ...taken.map(parseItem)];
  }

  /** The conversations that match `search`, in the list's order. */
  async search(search: string, filter: ListFilter): Promise<FoundConversation[]> {
    const hits = await findHits(this.db, search);
    const views = hits.size > 0 ? await this.conversations.list(filter, hits) : [];
    const quoted = await this.#textsAt(views.map(({ id }) => [id, hits.get(id)?.pos ?? TITLE_POS]));
    return views.map((view) => {
      const snippet = hits.get(view.id)?.snippetOf(quoted.get(view.id) ?? view.state.title ?? "") ?? "";
      return { ...view, snippet };
    });
  }

  /** One item's text for each conversation. */
  async #textsAt(places: [conversation: string, pos: number][]): Promise<Map<string, string>> {
    const texts = new Map<string, string>();
    for (let start = 0; start < places.length; start += PLACES_PER_QUERY) {
      const some = places.slice(start, start + PLACES_PER_QUERY);
      const wanted = `(values ${some.map(() => "(?, cast(? as integer))").join(",")}) as wanted`;
      const rows: { conversation: string; item: string }[] = await this.db(TABLE)
        .joinRaw(`join ${wanted} on conversation = column1 and pos = column2`, some.flat())
        .select("conversation", "item");
      for (const { conversation, item } of rows) texts.set(conversation, parseItem(item).text);
    }
    return texts;
  }

  /** The last `limit` items before `beforePos`; `undefined` when there is no such conversation. */
  async page(conversation: string, beforePos: number | undefined, limit: number): Promise<MessagePage | undefined> {
    // The items are exactly those at `headPos`.
    const [view, rows] = await snapshot(this.db, async (trx) => {
      const query = trx(TABLE)
        .where({ conversation })
        .orderBy("pos", "desc")
        .limit(limit + 1);
      if (beforePos !== undefined) query.where("pos", "<", beforePos);
      return [await this.conversations.get(conversation, trx), (await query.pluck("item")) as string[]] as const;
    });
    if (!view) return undefined;
    const items = rows.slice(0, limit).reverse().map(parseItem);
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
