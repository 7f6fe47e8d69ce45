import { getDefaults, Lexer, type MarkedToken, type Tokens } from "marked";
import { clip } from "../../../domain/text.ts";
import { codeRows } from "./code.ts";
import { blockRows, columnWidths, inline, languageOf, tableRows } from "./markdown.ts";
import { safe, wrap } from "./style.ts";

/** An open paragraph of more rows than this is printed in parts. */
const PARAGRAPH_ROWS = 2;
/** So is any other open block of more characters than this, which bounds the work of a frame. */
const LONG_BLOCK = 2000;
const CODE_CONTEXT_LINES = 30;

const FENCE = /^( {0,3})(`{3,}(?=[^`\n]*\n)|~{3,})(.*)\n/;
/** The next piece may complete an escape, a CRLF or a surrogate pair. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: an escape is what it looks for
const UNFINISHED = /(?:\x1b(?:\[[0-?]*|\][^\x07\x1b\n]{0,500}\x1b?)?|[\r\ud800-\udbff])$/;

const lex = (text: string) => new Lexer({ ...getDefaults(), gfm: true }).lex(text) as MarkedToken[];

/** Where a paragraph can be parted: before a word, outside code, emphasis and links. 0 if nowhere. */
function partingOf(text: string): number {
  const open = new Set<string>();
  let parting = 0;
  for (const { 0: mark, index } of text.matchAll(/`+|\*+|~~|[[\]]|\s(?=\p{L})/gu)) {
    if (mark === "]") open.delete("[");
    else if (mark.trim()) open.delete(mark) || open.add(mark);
    else if (open.size === 0) parting = index + 1;
  }
  return parting;
}

/** Turns growing Markdown into rows that are final, and a short tail that may still change. */
export class MarkdownStream {
  #unsafe = "";
  #pending = "";
  #rows: string[] = [];
  #started = false;
  #fence: { close: RegExp; indent: RegExp; language: string; before: string[] } | undefined;
  /** Set when the start of the first pending block is printed: a paragraph's unfilled row, a table's columns. */
  #continued: { row?: string; widths?: number[]; number?: number } | undefined;

  /** Gives the rows that `text` makes final. */
  push(text: string, width: number): string[] {
    for (let at = 0; at < text.length; at += LONG_BLOCK) {
      const piece = this.#unsafe + text.slice(at, at + LONG_BLOCK);
      const whole = UNFINISHED.exec(piece)?.index ?? piece.length;
      this.#unsafe = piece.slice(whole);
      this.#pending += safe(piece.slice(0, whole));
      while (this.#fence ? this.#takeCode(width) : this.#takeBlocks(width));
    }
    return this.#rows.splice(0);
  }

  /** The rows that are not final yet. */
  tail(width: number): string[] {
    const fence = this.#fence;
    if (fence) {
      const closing = /^\s*[`~]*\s*$/.test(this.#pending);
      return closing ? [] : codeRows([this.#pending.replace(fence.indent, "")], fence.language, width, fence.before);
    }
    return this.#render(lex(this.#pending), width);
  }

  #render(tokens: MarkedToken[], width: number): string[] {
    const { row, widths, number } = this.#continued ?? {};
    const blocks = tokens.filter(({ type }) => type !== "space");
    const carried = row !== undefined && tokens[0]?.type !== "paragraph" ? wrap(row, width) : [];
    const rows = blocks.flatMap((token, index) => {
      if (token !== tokens[0] || !this.#continued) {
        return [...(this.#started || index > 0 ? [""] : []), ...blockRows(token, width)];
      }
      if (token.type === "paragraph") return wrap((row ?? "") + inline(token.tokens), width);
      if (token.type === "list" && number !== undefined) return blockRows({ ...token, start: number }, width);
      if (token.type !== "table" || !widths) return blockRows(token, width);
      return tableRows(token, columnWidths(token, width, widths), width, false);
    });
    return [...carried, ...rows];
  }

  #print(tokens: MarkedToken[], length: number, width: number): void {
    this.#rows.push(...this.#render(tokens, width));
    this.#started ||= this.#rows.length > 0;
    this.#pending = this.#pending.slice(length);
    this.#continued = undefined;
  }

  /** Whether the block has closed. */
  #takeCode(width: number): boolean {
    const fence = this.#fence;
    if (!fence) return true;
    const lines = this.#pending.split("\n");
    const closing = lines.slice(0, -1).findIndex((line) => fence.close.test(line));
    const overlong = (lines.at(-1)?.length ?? 0) > LONG_BLOCK;
    const code = lines.splice(0, closing >= 0 ? closing : lines.length - (overlong ? 0 : 1));
    const unindented = code.map((line) => line.replace(fence.indent, ""));
    this.#rows.push(...codeRows(unindented, fence.language, width, fence.before));
    fence.before = overlong ? [] : [...fence.before, ...unindented].slice(-CODE_CONTEXT_LINES);
    this.#pending = lines.slice(closing >= 0 ? 1 : 0).join("\n");
    if (closing >= 0) this.#fence = undefined;
    return closing >= 0;
  }

  /** Whether there may be more to take. */
  #takeBlocks(width: number): boolean {
    const text = this.#pending;
    // Only whole lines decide: "2" is a paragraph until it is "2. item".
    const lines = text.slice(0, text.lastIndexOf("\n") + 1);
    const tokens = lex(lines);
    const last = tokens.findLastIndex(({ type }) => type !== "space");
    const open = tokens[last];
    const start = open ? lines.lastIndexOf(open.raw.trimEnd()) : 0;
    if (start > 0) {
      this.#print(tokens.slice(0, last), start, width);
      return true;
    }
    const [opening, indent = "", marks = "", info] = FENCE.exec(text) ?? [];
    if (opening) {
      this.#print([], opening.length, width);
      if (this.#started) this.#rows.push("");
      this.#started = true;
      const close = new RegExp(`^ {0,3}${marks}+ *$`);
      this.#fence = { close, indent: new RegExp(`^ {0,${indent.length}}`), language: languageOf(info), before: [] };
      return true;
    }
    if (open?.type === "list" && open.items.length > 1) return this.#takeItems(open, lines, width);
    if (open && open.type !== "list" && open.type !== "code" && lines.endsWith("\n\n")) {
      this.#print(tokens, lines.length, width);
      return true;
    }
    const tall = text.length > PARAGRAPH_ROWS * width || lines.split("\n").length > PARAGRAPH_ROWS + 1;
    if (tall) this.#takePart(open, lines, width);
    return false;
  }

  #takeItems(list: Tokens.List, lines: string, width: number): boolean {
    const items = list.items.slice(0, -1);
    const length = lines.lastIndexOf(list.items.at(-1)?.raw.trimEnd() ?? "");
    if (length <= 0) {
      this.#takePart(list, lines, width);
      return false;
    }
    const number = (this.#continued?.number ?? Number(list.start)) + items.length;
    this.#print([{ ...list, items }], length, width);
    this.#continued = { number };
    return true;
  }

  /** Prints the start of a block that is too long to wait for. */
  #takePart(open: MarkedToken | undefined, lines: string, width: number): void {
    const text = this.#pending;
    const overlong = text.length > LONG_BLOCK;
    if (overlong && open?.type === "table" && open.rows.length > 0) {
      const widths = columnWidths(open, width, this.#continued?.widths);
      this.#print([open], lines.length, width);
      this.#pending = `${open.raw.split("\n", 2).join("\n")}\n${this.#pending}`;
      this.#continued = { widths };
      return;
    }
    const prose = !open || open.type === "paragraph";
    let length = prose && !text.startsWith("|") ? partingOf(text) : 0;
    if (overlong && text.length - length > LONG_BLOCK / 2) {
      length = text.length - lines.length < LONG_BLOCK / 2 ? lines.length : clip(text, text.length - 1).length;
    }
    const part = text.slice(0, length);
    const tokens = lex(part);
    const paragraph = tokens.at(-1)?.type === "paragraph";
    if (length === 0 || !(paragraph || overlong)) return;
    this.#print(tokens, length, width);
    const row = paragraph && !part.endsWith("\n") ? this.#rows.pop()?.trimEnd() : undefined;
    this.#continued = { row: row && part.endsWith(" ") ? `${row} ` : row };
  }
}
