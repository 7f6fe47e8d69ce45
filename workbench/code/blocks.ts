import { getDefaults, Lexer, type Token } from "marked";

export interface Blocks {
  text: string;
  tokens: Token[];
  /** The first `count` tokens, which cover `length` characters, stay as they are whatever is appended. */
  settled: { count: number; length: number };
}

/** Lexes `source`. When it continues `previous`, the finished blocks keep their identity and are not read again. */
export function lexBlocks(source: string, previous?: Blocks): Blocks {
  const text = source.replace(/\r\n?/g, "\n");
  if (previous?.text === text) return previous;
  // A link's definition reaches back into blocks that are finished.
  const continues = previous && text.startsWith(previous.text) && !/^ {0,3}\[.+\]:/m.test(text);
  const { count, length } = continues ? previous.settled : { count: 0, length: 0 };
  const rest = text.slice(length);
  const fresh = new Lexer({ ...getDefaults(), gfm: true }).lex(rest);
  // The last block is open, and may yet turn out to belong to the one before it, as "2" does once it is "2. item".
  const starts = fresh.flatMap(({ type }, index) =>
    type !== "space" && fresh[index - 1]?.raw.endsWith("\n") ? index : [],
  );
  const finished = fresh.slice(0, starts.at(-2) ?? 0);
  const raw = finished.map((token) => token.raw).join("");
  return {
    text,
    tokens: [...(previous?.tokens.slice(0, count) ?? []), ...fresh],
    settled: rest.startsWith(raw) ? { count: count + finished.length, length: length + raw.length } : { count, length },
  };
}
