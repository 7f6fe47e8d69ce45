import { indexable, TEXT_INDEX } from "./search-terms.ts";
import type { IndexedText, TextIndex } from "./text-index.ts";

/** A row's id is its owner and position, so a match needs no other table to say where it is. */
const SPAN = 2 ** 31;
/** FTS5's default `pgsz`. */
const PAGE_BYTES = 4050;

/** FTS5 writes a segment for each statement, and for each id that is lower than the last: hence one sorted list. */
const asJson = (texts: IndexedText[]): string =>
  JSON.stringify(
    texts.map(({ owner, pos, text }) => [owner * SPAN + pos, indexable(text)] as const).sort(([a], [b]) => a - b),
  );
const ROWS = "value ->> 0, value ->> 1 from json_each(?)";

/** An FTS5 table that keeps no copy of the text. */
export const sqliteIndex: TextIndex = {
  async create(db) {
    // Not `contentless_delete`, which only marks a row as gone and leaves its words in the file.
    await db.raw(`create virtual table ${TEXT_INDEX} using fts5(text, content='', columnsize=0, tokenize='ascii')`);
  },
  async add(trx, texts) {
    if (texts.length > 0) await trx.raw(`insert into ${TEXT_INDEX} (rowid, text) select ${ROWS}`, [asJson(texts)]);
  },
  async remove(trx, texts) {
    if (texts.length === 0) return;
    await trx.raw(`insert into ${TEXT_INDEX} (${TEXT_INDEX}, rowid, text) select 'delete', ${ROWS}`, [asJson(texts)]);
  },
  // A removed word stays until all segments are merged into a new top level, which FTS5 does only when they lie on
  // different levels. So the first merge makes one segment of over a page, which a small one cannot draw to its level.
  // Its `secure-delete` is no way around that, as it leaves words in the index's directory, and is many times slower.
  async purge(trx) {
    const placeholders = ["0 ".repeat(2 * PAGE_BYTES), "0"].map((text, pos) => ({ owner: 0, pos, text }));
    for (const placeholder of placeholders) {
      await this.add(trx, [placeholder]);
      await trx.raw(`insert into ${TEXT_INDEX} (${TEXT_INDEX}) values ('optimize')`);
    }
    await this.remove(trx, placeholders);
  },
  find: (db, { tokens, unspaced }) =>
    db.raw(`select rowid / ${SPAN} as owner, max(rowid) % ${SPAN} as pos from ${TEXT_INDEX}(?) group by owner`, [
      `"${tokens.join(" ")}"${unspaced ? "" : "*"}`,
    ]),
};
