import { rawRows } from "../events/sql/dialect.ts";
import { indexable, TEXT_INDEX } from "./search-terms.ts";
import type { TextIndex } from "./text-index.ts";

/** A lexeme holds 2 KB, and a tsvector 1 MB. */
const MAX_WORD = 200;
const MAX_WORDS_LENGTH = 150_000;

function toRow(text: string): { tokens: string; words: string } {
  const tokens =
    indexable(text)
      .toWellFormed()
      .match(/[a-z0-9\u0080-\uffff]+/g) ?? [];
  const words = [...new Set(tokens.map((token) => token.slice(0, MAX_WORD).toWellFormed()))].join(" ");
  return { tokens: ` ${tokens.join(" ")} `, words: words.slice(0, MAX_WORDS_LENGTH).toWellFormed() };
}

/** The index finds the texts with all the words, and `tokens` checks their order: a tsvector's positions end at 16,383. */
export const postgresIndex: TextIndex = {
  async create(db) {
    await db.raw(
      `create table ${TEXT_INDEX} (owner integer, pos integer, tokens text, words tsvector, primary key (owner, pos))`,
    );
    await db.raw(`create index on ${TEXT_INDEX} using gin (words)`);
  },
  async add(trx, texts) {
    if (texts.length === 0) return;
    await trx.raw(
      `insert into ${TEXT_INDEX} select owner, pos, tokens, array_to_tsvector(array_remove(string_to_array(words, ' '), ''))
         from json_to_recordset(?) as texts (owner integer, pos integer, tokens text, words text)`,
      [JSON.stringify(texts.map(({ owner, pos, text }) => ({ owner, pos, ...toRow(text) })))],
    );
  },
  async remove(trx, texts) {
    if (texts.length === 0) return;
    await trx.raw(`delete from ${TEXT_INDEX} where (owner, pos) in (select * from unnest(?::int[], ?::int[]))`, [
      texts.map(({ owner }) => owner),
      texts.map(({ pos }) => pos),
    ]);
  },
  find: (db, { tokens, unspaced }) =>
    rawRows(
      db,
      `select owner, max(pos) as pos from ${TEXT_INDEX} where words @@ ?::tsquery and strpos(tokens, ?) > 0 group by owner`,
      [`${tokens.map((token) => `'${token}'`).join(" & ")}${unspaced ? "" : ":*"}`, ` ${tokens.join(" ")}`],
    ),
};
