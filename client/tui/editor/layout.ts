import stringWidth from "string-width";
import { untab } from "../render/style.ts";

export interface Draft {
  text: string;
  /** In UTF-16 units. */
  caret: number;
}

interface Row {
  start: number;
  text: string;
}

const segmenter = new Intl.Segmenter();
/** Only this much text around the caret is laid out, so a key costs the same after any paste. */
const REACH = 1500;

const widthOf = (text: string): number => (/^[ -~]*$/.test(text) ? text.length : stringWidth(untab(text)));

export const lineStart = ({ text, caret }: Draft): number => (caret ? text.lastIndexOf("\n", caret - 1) + 1 : 0);

export function lineEnd({ text, caret }: Draft): number {
  const end = text.indexOf("\n", caret);
  return end < 0 ? text.length : end;
}

export const before = ({ text, caret }: Draft): number => segmenter.segment(text).containing(caret - 1)?.index ?? 0;

export function after({ text, caret }: Draft): number {
  const grapheme = segmenter.segment(text).containing(caret);
  return grapheme ? grapheme.index + grapheme.segment.length : caret;
}

function wrap(line: string, offset: number, width: number): Row[] {
  const rows: Row[] = [];
  let [start, word, used] = [0, 0, 0];
  for (const { segment, index } of segmenter.segment(line)) {
    const cells = widthOf(segment);
    if (used + cells > width && index > start) {
      const cut = word > start ? word : index;
      rows.push({ start: offset + start, text: line.slice(start, cut) });
      start = cut;
      used = widthOf(line.slice(cut, index));
    }
    used += cells;
    if (segment === " ") word = index + 1;
  }
  return [...rows, { start: offset + start, text: line.slice(start) }];
}

function layout({ text, caret }: Draft, width: number) {
  const reach = Math.max(0, Math.floor(caret / REACH) - 1) * REACH;
  const line = lineStart({ text, caret: reach });
  let offset = reach - line < REACH ? line : before({ text, caret: reach + 1 });
  const rows: Row[] = [];
  for (const part of text.slice(offset, after({ text, caret: Math.min(text.length, caret + REACH) })).split("\n")) {
    rows.push(...wrap(part, offset, width));
    offset += part.length + 1;
  }
  const y = rows.findLastIndex(({ start }) => start <= caret);
  return { rows, y, x: widthOf(text.slice(rows[y]?.start, caret)) };
}

/** The caret one row up or down in the same column, if there is such a row. */
export function verticalMove(draft: Draft, width: number, step: number): number | undefined {
  const { rows, x, y } = layout(draft, width);
  const row = rows[y + step];
  if (!row) return undefined;
  const end = row.start + row.text.length;
  let used = 0;
  for (const { segment, index } of segmenter.segment(row.text)) {
    used += widthOf(segment);
    if (used > x) return row.start + index;
  }
  // The end of a wrapped row is the start of the next.
  return rows[y + step + 1]?.start === end ? before({ ...draft, caret: end }) : end;
}

/** The first of `height` rows, out of `count`, that keep `index` in view. */
export const windowStart = (index: number, count: number, height: number): number =>
  Math.max(0, Math.min(index - Math.floor(height / 2), count - height));

/** At most `height` rows around the caret, and the caret's cell in them. */
export function viewDraft(draft: Draft, width: number, height: number) {
  const { rows, x, y } = layout(draft, width);
  const top = windowStart(y, rows.length, height);
  return { rows: rows.slice(top, top + height).map(({ text }) => untab(text)), x, y: y - top };
}
