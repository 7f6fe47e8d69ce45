import type { Knex } from "knex";
import { type StreamKind, streamId } from "../domain/event.ts";
import type { StoredEvent } from "../events/log.ts";

/** A read model: disposable tables, filled from the log. */
export interface Projection {
  readonly tables: readonly string[];
  create(db: Knex): Promise<void>;
  /** Applies a batch inside the checkpoint's transaction. What it returns is called once that has committed. */
  apply(trx: Knex, events: StoredEvent[]): Promise<(() => void) | undefined>;
}

/** The batch's events of one kind of stream, by the stream's id. */
export function byStream<E>(kind: StreamKind, events: StoredEvent[]): Map<string, E[]> {
  const groups = new Map<string, E[]>();
  for (const event of events) {
    const id = streamId(kind, event.stream);
    if (id === undefined) continue;
    const group = groups.get(id);
    if (group) group.push(event as E);
    else groups.set(id, [event as E]);
  }
  return groups;
}

/** The JSON `state` column of these rows. */
export async function loadStates<State>(db: Knex, table: string, ids: string[]): Promise<Map<string, State>> {
  const rows: { id: string; state: string }[] = ids.length
    ? await db(table).whereIn("id", ids).select("id", "state")
    : [];
  return new Map(rows.map(({ id, state }) => [id, JSON.parse(state)]));
}
