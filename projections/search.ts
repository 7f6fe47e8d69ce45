import type { Knex } from "knex";
import type { RecordedEvent } from "../domain/conversation/events.ts";
import { AnimaError } from "../domain/errors.ts";
import type { Item } from "../domain/transcript/items.ts";
import { upsertRows } from "../events/sql/rows.ts";
import { IDS_PER_QUERY } from "./projection.ts";
import { snippetsFor, TEXT_INDEX, type Term, termsOf } from "./search-terms.ts";
import { type IndexedText, textIndex } from "./text-index.ts";

/** What a batch of events did to one conversation's transcript. */
export interface TranscriptChange {
  conversation: string;
  events: RecordedEvent[];
  /** The stored items that the batch may have changed, and those that it has removed. */
  before: Item[];
  /** What became of them, and the new ones. */
  after: Item[];
}

export interface Hit {
  /** The message to quote, or `TITLE_POS`. */
  pos: number;
  snippetOf(text: string): string;
}

interface Owner {
  conversation: string;
  owner: number;
  title: string | null;
}

const TABLE = "view_search_owners";
export const SEARCH_TABLES = [TABLE, TEXT_INDEX];
export const TITLE_POS = 0;
const MAX_SEARCH = 200;

/** The text of these never changes again. */
const searchable = (items: Item[]): Map<number, string> =>
  new Map(
    items
      .filter((item) => item.role === "user" || (item.role === "assistant" && item.state !== "streaming"))
      .map(({ pos, text }) => [pos, text]),
  );

const isDeletion = ({ events }: Pick<TranscriptChange, "events">) => events.at(-1)?.type === "ConversationDeleted";

export async function createSearch(db: Knex): Promise<void> {
  await db.schema.createTable(TABLE, (table) => {
    table.text("conversation").primary();
    table.integer("owner").notNullable().unique();
    table.text("title");
  });
  await textIndex(db).create(db);
}

export async function updateSearch(trx: Knex, changes: TranscriptChange[]): Promise<void> {
  const known: Owner[] = await trx(TABLE).whereIn(
    "conversation",
    changes.map(({ conversation }) => conversation),
  );
  const owners = new Map(known.map((row) => [row.conversation, row]));
  let highest: number = owners.size < changes.length ? ((await trx(TABLE).max({ n: "owner" }).first())?.n ?? 0) : 0;
  const [added, removed]: [IndexedText[], IndexedText[]] = [[], []];
  const rows: Knex.Value[][] = [];
  for (const { conversation, events, ...items } of changes) {
    const { owner, title: oldTitle } = owners.get(conversation) ?? { owner: ++highest, title: null };
    const deleted = isDeletion({ events });
    const title = deleted ? null : (events.findLast((event) => event.type === "TitleSet")?.data.title ?? oldTitle);
    const [before, after] = [searchable(items.before), searchable(items.after)];
    if (oldTitle) before.set(TITLE_POS, oldTitle);
    if (title) after.set(TITLE_POS, title);
    for (const [pos, text] of before) if (text && after.get(pos) !== text) removed.push({ owner, pos, text });
    for (const [pos, text] of after) if (text && before.get(pos) !== text) added.push({ owner, pos, text });
    if (deleted) await trx(TABLE).where({ conversation }).delete();
    else if (!owners.has(conversation) || title !== oldTitle) rows.push([conversation, owner, title]);
  }
  await upsertRows(trx, TABLE, ["conversation", "owner", "title"], 1, rows);
  const index = textIndex(trx);
  await index.remove(trx, removed);
  // A rebuild meets every tombstone, with nothing stored to purge.
  if (changes.some((change) => isDeletion(change) && owners.has(change.conversation))) await index.purge?.(trx);
  await index.add(trx, added);
}

const findTerm = async (db: Knex, term: Term) =>
  new Map((await textIndex(db).find(db, term)).map(({ owner, pos }) => [owner, pos]));

/** The conversations that have every word of `search`, each word in the title or in any message. */
export async function findHits(db: Knex, search: string): Promise<Map<string, Hit>> {
  if (search.length > MAX_SEARCH) {
    throw new AnimaError("BAD_INPUT", `A search may have ${MAX_SEARCH} characters.`);
  }
  const [first, ...others] = termsOf(search);
  if (!first) return new Map();
  const found = await findTerm(db, first);
  for (const term of others) {
    if (found.size === 0) break;
    const also = await findTerm(db, term);
    for (const owner of found.keys()) if (!also.has(owner)) found.delete(owner);
  }
  const snippetOf = snippetsFor(first);
  const hits = new Map<string, Hit>();
  const query = db(TABLE).select("conversation", "owner");
  const owners: Omit<Owner, "title">[] = await (found.size > IDS_PER_QUERY
    ? query
    : query.whereIn("owner", [...found.keys()]));
  for (const { conversation, owner } of owners) {
    const pos = found.get(owner);
    if (pos !== undefined) hits.set(conversation, { pos, snippetOf });
  }
  return hits;
}
