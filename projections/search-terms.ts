import { clip, withoutHalfPair } from "../domain/text.ts";

export const TEXT_INDEX = "view_search";

/** Scripts written without spaces. Each character is a token, and a search for several is a phrase. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const UNSPACED_RUN = new RegExp(`[${UNSPACED}]+`, "gu");
const TERM = new RegExp(`([${UNSPACED}]+)|[^${UNSPACED}\\s]+`, "gu");
const WORD = /[\p{L}\p{M}\p{N}]+/gu;
const NOT_ASCII = /[\u0080-\uffff]/;
const NON_ASCII_SEPARATORS = /[^\p{ASCII}\p{L}\p{M}\p{N}]+/gu;
/** A token that no search contains, so that no phrase matches across punctuation. */
const BREAK = "¶";

/** Without letter case, accents or the difference between full and half width. */
function fold(text: string): string {
  if (!NOT_ASCII.test(text)) return text.toLowerCase();
  const plain = text.normalize("NFKD").replace(/[\u0300-\u036f]|[\ufe00-\ufe0f]/g, "");
  return plain.normalize("NFC").toUpperCase().toLowerCase().replaceAll("ς", "σ");
}

/** What the index is given: its tokens are what lies between ASCII spaces and punctuation. */
export const indexable = (text: string): string =>
  fold(text)
    .replace(NON_ASCII_SEPARATORS, " ")
    .replace(UNSPACED_RUN, (run) => ` ${[...run].join(" ")} ${BREAK} `);

/** Tokens that must follow each other, of which the last may be only the start of a word. They hold no punctuation. */
export interface Term {
  tokens: string[];
  unspaced: boolean;
}

/** Longest first, as that is likely to say most. */
export function termsOf(search: string): Term[] {
  const terms = new Map<string, Term>();
  for (const [text, run] of fold(search).matchAll(TERM)) {
    const words = text.match(WORD) ?? [];
    for (const tokens of run ? words.map((word) => [...word]) : [words]) {
      if (tokens.length > 0) terms.set(tokens.join(" "), { tokens, unspaced: !!run });
    }
  }
  return [...terms].sort(([a], [b]) => b.length - a.length).map(([, term]) => term);
}

const SNIPPET = { before: 40, length: 160 };

/** Gives the line or so of a text around its first match. */
export function snippetsFor({ tokens, unspaced }: Term): (text: string) => string {
  const gap = String.raw`[^\p{L}\p{M}\p{N}]`;
  const match = new RegExp(unspaced ? tokens.join("") : `(?<=^|${gap}|[${UNSPACED}])${tokens.join(`${gap}+`)}`, "u");
  return (text) => {
    const folded = fold(text);
    const found = Math.max(0, folded.search(match));
    const at = folded.length === text.length ? found : unfoldedOffset(text, found);
    const start = withoutHalfPair(text.slice(0, Math.max(0, at - SNIPPET.before))).length;
    const passage = clip(text.slice(start), SNIPPET.length);
    return `${start > 0 ? "…" : ""}${passage.replace(/\s+/g, " ").trim()}${start + passage.length < text.length ? "…" : ""}`;
  };
}

function unfoldedOffset(text: string, foldedOffset: number): number {
  let [low, high] = [0, text.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (fold(text.slice(0, middle)).length < foldedOffset) low = middle + 1;
    else high = middle;
  }
  return low;
}
