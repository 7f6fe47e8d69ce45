import type { Knex } from "knex";
import { AnimaError } from "../domain/errors.ts";
import type { Recorded } from "../domain/event.ts";
import type { WorldEvent } from "../domain/world/events.ts";
import type { StoredEvent } from "../events/log.ts";
import { Feed } from "./feed.ts";
import { byStream, loadStates, type Projection } from "./projection.ts";
import { indexable, termsOf } from "./search-terms.ts";

export interface NoteView {
  id: string;
  worldId: string;
  title: string;
  content: string;
  updatedAt: string;
  updatedBy: string;
  deleted: boolean;
}

const TABLE = "view_notes";
const MAX_SEARCH_LENGTH = 200;

/** Tokens with one space between them, as a term's are joined. A World has few enough notes to scan. */
const searchable = (text: string): string => indexable(text).replace(/[^a-z0-9\u0080-\uffff]+/g, " ");

export class Notes implements Projection {
  readonly tables = [TABLE];
  readonly changes = new Feed<NoteView>(({ id }) => id);

  constructor(private readonly db: Knex) {}

  async create(db: Knex): Promise<void> {
    await db.schema.createTable(TABLE, (table) => {
      table.text("id").primary();
      table.text("world_id").notNullable();
      table.integer("pos").notNullable();
      table.text("title").notNullable();
      table.text("words").notNullable();
      table.text("state").notNullable();
      table.index(["world_id", "pos"]);
    });
  }

  async apply(trx: Knex, events: StoredEvent[]): Promise<unknown[]> {
    const changed: NoteView[] = [];
    for (const [worldId, group] of byStream<Recorded<WorldEvent>>("world", events)) {
      for (const { type, data, pos, at, actor } of group) {
        const common = { worldId, updatedAt: at, updatedBy: actor };
        if (type === "NoteWritten") {
          const { id, title, content } = data;
          const note = { ...common, id, title, content, deleted: false };
          const words = searchable(`${title}\n${content}`);
          const row = { id, world_id: worldId, pos, title, words, state: JSON.stringify(note) };
          await trx(TABLE).insert(row).onConflict("id").merge();
          changed.push(note);
        } else if (type === "NoteDeleted") {
          await trx(TABLE).where({ id: data.id }).delete();
          changed.push({ ...common, id: data.id, title: "", content: "", deleted: true });
        }
      }
    }
    return changed;
  }

  async get(worldId: string, id: string): Promise<NoteView> {
    const note = (await loadStates<NoteView>(this.db, TABLE, [id])).get(id);
    if (note?.worldId !== worldId) throw new AnimaError("NOT_FOUND", "There is no such note in this World.");
    return note;
  }

  #newestFirst(worldId: string) {
    return this.db(TABLE).where({ world_id: worldId }).orderBy("pos", "desc");
  }

  titles(worldId: string): Promise<string[]> {
    return this.#newestFirst(worldId).pluck("title");
  }

  /** The notes that have every word of `search`: the one with that title, then matches in titles, then the rest. */
  async list(worldId: string, search = ""): Promise<NoteView[]> {
    if (search.length > MAX_SEARCH_LENGTH) {
      throw new AnimaError("BAD_INPUT", `A search has at most ${MAX_SEARCH_LENGTH} characters.`);
    }
    const terms = termsOf(search).map(({ tokens }) => tokens.join(" "));
    const query = this.#newestFirst(worldId);
    if (terms.length === 0 && search.trim()) query.where({ title: search.trim() });
    for (const term of terms) query.where("words", "like", `%${term}%`);
    const states: string[] = await query.pluck("state");
    const wanted = searchable(search).trim();
    const ranked = states.map((state) => {
      const note: NoteView = JSON.parse(state);
      const title = searchable(note.title).trim();
      return { note, rank: wanted && title === wanted ? 0 : terms.every((term) => title.includes(term)) ? 1 : 2 };
    });
    return ranked.sort((a, b) => a.rank - b.rank).map(({ note }) => note);
  }
}
