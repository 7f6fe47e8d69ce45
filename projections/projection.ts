import type { Knex } from "knex";
import { type StreamKind, streamId } from "../domain/event.ts";
import type { StoredEvent } from "../events/log.ts";

/** A read model: disposable tables, filled from the log. */
export interface Projection {
  readonly tables: readonly string[];
  create(db: Knex): Promise<void>;
  /** Applies a batch inside the checkpoint's transaction. Returns the rows for `changes`. */
  apply(trx: Knex, events: StoredEvent[]): Promise<unknown[] | undefined>;
  /** Told of changed rows once they have committed, whichever node applied them. */
  readonly changes?: { publish(rows: never[]): void };
}

/** The batch's events of one kind of stream, by the stream's id. */
export function byStream<E>(kind: StreamKind, events: StoredEvent[]): Map<string, E[]> {
  const groups = new Map<string, E[]>();
  let stream: string | undefined;
  let group: E[] | undefined;
  for (const event of events) {
    // Events come in runs of one stream, and finding the group costs more than the rest.
    if (event.stream !== stream) {
      stream = event.stream;
      const id = streamId(kind, stream);
      group = id === undefined ? undefined : (groups.get(id) ?? groups.set(id, []).get(id));
    }
    group?.push(event as E);
  }
  return groups;
}

/** Databases limit how many values a statement may have. */
export const IDS_PER_QUERY = 500;

/** The JSON `state` column of these rows. */
export async function loadStates<State>(db: Knex, table: string, ids: string[]): Promise<Map<string, State>> {
  const states = new Map<string, State>();
  for (let start = 0; start < ids.length; start += IDS_PER_QUERY) {
    const some = ids.slice(start, start + IDS_PER_QUERY);
    const rows: { id: string; state: string }[] = await db(table).whereIn("id", some).select("id", "state");
    for (const { id, state } of rows) states.set(id, JSON.parse(state));
  }
  return states;
}

/** The JSON `item` of each row that later events may change, by conversation and in order. */
export async function loadInPlay<Item>(db: Knex, table: string, conversations: string[]): Promise<Map<string, Item[]>> {
  const items = new Map(conversations.map((id) => [id, [] as Item[]]));
  if (conversations.length === 0) return items;
  const rows: { conversation: string; item: string }[] = await db(table)
    .whereIn("conversation", conversations)
    .whereRaw("in_play")
    .orderBy(["conversation", "pos"])
    .select("conversation", "item");
  for (const { conversation, item } of rows) items.get(conversation)?.push(JSON.parse(item));
  return items;
}
