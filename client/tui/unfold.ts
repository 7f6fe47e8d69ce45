import { stripVTControlCharacters } from "node:util";
import type { Item } from "../../domain/transcript/items.ts";
import { reasoningRows, renderItem } from "./render/item.ts";

/** What an edit tells the model repeats its diff. */
const withoutEcho = (item: Item): Item =>
  item.role === "tool" && item.name.startsWith("file_") && item.result?.ok && item.result.edits?.length
    ? { ...item, result: { ...item.result, output: "" } }
    : item;

/** The whole of an item that was printed with a part left out. Of an answer, that is only its reasoning. */
function wholeRows(item: Item, width: number): string[] | undefined {
  if (item.role === "user" || (item.role === "tool" && !item.result)) return undefined;
  const rows = (expanded: boolean) =>
    item.role === "tool" || item.role === "notice"
      ? renderItem(item, { width, expanded })
      : reasoningRows(item, { width, expanded });
  const letters = (rows: string[]) => stripVTControlCharacters(rows.join("")).replace(/^~ (Thought: )?|[\s│]/g, "");
  const whole = rows(true);
  return letters(whole) === letters(rows(false)) ? undefined : whole;
}

/** Scrollback cannot be changed, so a folded item is printed again: the latest first, and then the ones before it. */
export class Unfolder {
  #newest: number | undefined;
  #before = Infinity;

  /** Nothing once it has passed the earliest; it then starts over, as it does when an item is added. */
  next(items: readonly Item[], width: number): string[] | undefined {
    const newest = items.at(-1)?.pos;
    const before = newest === this.#newest ? this.#before : Infinity;
    this.#newest = newest;
    this.#before = Infinity;
    for (const item of items.toReversed()) {
      const rows = item.pos < before && wholeRows(withoutEcho(item), width);
      if (!rows) continue;
      this.#before = item.pos;
      return rows;
    }
    return undefined;
  }
}
