import type { Position } from "vscode-languageserver-protocol";
import { LIMITS } from "../../domain/limits.ts";
import type { SymbolPlace } from "../../domain/tools/lsp.ts";
import { readEditable, regularFile } from "../files/disk.ts";
import { BOM, detectEncoding } from "../files/encoding.ts";
import { clip, plural } from "../files/output.ts";
import { ToolError } from "../tool.ts";

const startsAfter = (text: string, ending: RegExp): number[] => [
  0,
  ...Array.from(text.matchAll(ending), (match) => match.index + match[0].length),
];

function lineAt(starts: number[], offset: number): number {
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}

const WORD = /[\p{ID_Continue}$]/u.source;

/** A file's text without its BOM. Offsets and the protocol's columns are both in UTF-16 units. */
export class Source {
  #protocolStarts: number[] | undefined;
  #shownStarts: number[] | undefined;

  constructor(readonly text: string) {}

  /** The protocol also ends a line at a lone CR, which `file_read` does not. */
  get #lines(): number[] {
    this.#protocolStarts ??= startsAfter(this.text, /\r\n?|\n/g);
    return this.#protocolStarts;
  }

  get #shown(): number[] {
    this.#shownStarts ??= startsAfter(this.text, /\n/g);
    return this.#shownStarts;
  }

  /** tsserver would count Unicode's separators as line endings. */
  get forServer(): string {
    return this.text.replace(/[\u2028\u2029]/g, " ");
  }

  offsetAt({ line, character }: Position): number {
    const [start, next] = [this.#lines[line], this.#lines[line + 1]];
    if (start === undefined) return this.text.length;
    const end = next === undefined ? this.text.length : next - (this.text.startsWith("\r\n", next - 2) ? 2 : 1);
    return Math.min(start + character, end);
  }

  #line(index: number): string {
    return this.text.slice(this.#shown[index], this.#shown[index + 1]).trimEnd();
  }

  /** As people count: from 1, and in characters. */
  show(position: Position): { line: number; column: number; text: string } {
    const offset = this.offsetAt(position);
    const index = lineAt(this.#shown, offset);
    const column = [...this.text.slice(this.#shown[index], offset)].length + 1;
    return { line: index + 1, column, text: clip(this.#line(index).trim(), 200) };
  }

  /** Where the name is on its line; of `a.b`, where `b` is. With `exact`, it never picks among several. */
  find({ path, line, symbol, occurrence }: SymbolPlace, exact = false): { position: Position; name: string } {
    const start = this.#shown[line - 1];
    if (start === undefined) throw new ToolError(`${path} has no line ${line}. Read it again.`);
    const literal = RegExp.escape(symbol);
    const pattern = new RegExp(`(?<!${WORD})${literal}(?!${WORD})`, "gu");
    const text = this.#line(line - 1);
    const matches = [...text.matchAll(pattern)];
    const match = matches[(occurrence ?? 1) - 1];
    const count = `Line ${line} of ${path} has \`${symbol}\` ${plural(matches.length, "time")}: ${clip(text.trim(), 300)}`;
    if (exact && matches.length > 1 && !occurrence) throw new ToolError(`${count}\nSay which, with \`occurrence\`.`);
    if (!match) {
      const lines = new Set(Array.from(this.text.matchAll(pattern), ({ index }) => lineAt(this.#shown, index) + 1));
      const near = [...lines].sort((a, b) => Math.abs(a - line) - Math.abs(b - line)).slice(0, 5);
      throw new ToolError(
        `${count}\n${near.length ? `Nearest lines with it: ${near.join(", ")}.` : "No line has it."}`,
      );
    }
    const name = symbol.split(/\.|::|->/).at(-1) || symbol;
    const offset = start + match.index + symbol.length - name.length;
    const index = lineAt(this.#lines, offset);
    return { position: { line: index, character: offset - (this.#lines[index] ?? 0) }, name };
  }
}

export async function decodeSource(bytes: Buffer): Promise<Source | undefined> {
  const text = bytes.length <= LIMITS.languageFileBytes ? (await detectEncoding(bytes))?.decode(bytes) : undefined;
  return text === undefined ? undefined : new Source(text.startsWith(BOM) ? text.slice(1) : text);
}

/** `null` for whatever is missing, unreadable, too large or no regular file. */
export function readBytes(absolute: string): Buffer | null {
  const file = { absolute, relative: absolute };
  try {
    return (regularFile(file)?.size ?? 0) > LIMITS.languageFileBytes ? null : readEditable(file);
  } catch {
    return null;
  }
}

export async function readSource(absolute: string): Promise<Source | undefined> {
  const bytes = readBytes(absolute);
  return bytes ? decodeSource(bytes) : undefined;
}
