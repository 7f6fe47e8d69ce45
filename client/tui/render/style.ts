import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { clip, plainText } from "../../../domain/text.ts";

export type Paint = (text: string) => string;

export const hasColour = (): boolean => !process.env.NO_COLOR && process.env.TERM !== "dumb";

/** The terminal's own sixteen colours suit its background, light or dark. */
function paint(on: number, off: number): Paint {
  const [open, close] = [`\x1b[${on}m`, `\x1b[${off}m`];
  return (text) =>
    text && hasColour()
      ? open + text.replaceAll(close, close + open).replaceAll("\n", `${close}\n${open}`) + close
      : text;
}

export const bold = paint(1, 22);
export const dim = paint(2, 22);
export const italic = paint(3, 23);
export const underline = paint(4, 24);
export const struck = paint(9, 29);
export const red = paint(31, 39);
export const green = paint(32, 39);
export const yellow = paint(33, 39);
export const blue = paint(34, 39);
export const magenta = paint(35, 39);
export const cyan = paint(36, 39);

/** A tab's width depends on its column, which no measure of a string knows. */
export const untab = (text: string): string => text.replaceAll("\t", "    ");
export const safe = (text: string): string => untab(plainText(text));

const rowsOf = (text: string, width: number, words: boolean): string[] =>
  text
    .split("\n")
    .flatMap((line) =>
      stringWidth(line) <= width
        ? line
        : wrapAnsi(line, Math.max(2, width), { hard: true, trim: words, wordWrap: words }).split("\n"),
    );

/** Prose, broken between words. */
export const wrap = (text: string, width: number): string[] => rowsOf(text, width, true);
/** Code, broken at the edge with every space kept. */
export const chop = (text: string, width: number): string[] => rowsOf(text, width, false);

/** The start of an unpainted line, in one row. */
export function shorten(line: string, width: number): string {
  const start = clip(line, 2 * Math.max(1, width));
  return start === line && stringWidth(line) <= width ? line : `${chop(start, width - 1)[0]}…`;
}

/** Puts `mark` before the first row, and indents the others to match. */
export function hang(mark: string, rows: string[]): string[] {
  const indent = " ".repeat(stringWidth(mark));
  return rows.map((row, index) => (index === 0 ? mark + row : row && indent + row));
}
