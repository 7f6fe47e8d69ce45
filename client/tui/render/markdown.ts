import type { MarkedToken, Token, Tokens } from "marked";
import stringWidth from "string-width";
import { codeRows, decode } from "./code.ts";
import { blue, bold, cyan, dim, hang, italic, magenta, safe, struck, underline, wrap } from "./style.ts";

const NARROWEST_COLUMN = 6;
/** Deeper nesting stops indenting. */
const NARROWEST_BLOCK = 8;

export const inline = (tokens: Token[]): string => tokens.map((token) => span(token as MarkedToken)).join("");

function span(token: MarkedToken): string {
  switch (token.type) {
    case "strong":
      return bold(inline(token.tokens));
    case "em":
      return italic(inline(token.tokens));
    case "del":
      return struck(inline(token.tokens));
    case "codespan":
      return cyan(safe(token.text));
    case "br":
      return "\n";
    case "link":
    case "image": {
      const address = underline(blue(safe(token.href)));
      return token.text === token.href || !token.text ? address : `${inline(token.tokens)} (${address})`;
    }
    case "checkbox":
      return "";
    case "text":
      // The lexer turns a numeric entity such as `&#27;` into its character.
      return token.tokens ? inline(token.tokens) : safe(decode(token.text));
    case "escape":
      return token.text;
    default:
      return token.raw;
  }
}

/** The widest columns give way first. Empty when there are too many columns for the width. */
export function columnWidths({ header, rows }: Tokens.Table, width: number, least: number[] = []): number[] {
  const wanted = header.map((_, column) =>
    Math.max(least[column] ?? 2, ...[header, ...rows].map((cells) => stringWidth(inline(cells[column]?.tokens ?? [])))),
  );
  for (let most = width; most >= NARROWEST_COLUMN; most--) {
    const widths = wanted.map((own) => Math.min(own, most));
    if (tableWidth(widths) <= width) return widths;
  }
  return [];
}

const tableWidth = (widths: number[]): number => widths.reduce((sum, own) => sum + own + 3, -3);

export function tableRows(table: Tokens.Table, widths: number[], width: number, headed = true): string[] {
  const header = table.header.map(({ tokens }) => bold(inline(tokens)));
  const body = table.rows.map((cells) => cells.map(({ tokens }) => inline(tokens)));
  if (widths.length === 0) {
    return body.flatMap((cells) =>
      hang("• ", wrap(cells.map((cell, at) => `${header[at]}: ${cell}`).join("\n"), width - 2)),
    );
  }
  const record = (cells: string[]): string[] => {
    const columns = widths.map((own, at) => wrap(cells[at] ?? "", own));
    return Array.from({ length: Math.max(...columns.map(({ length }) => length)) }, (_, row) =>
      columns
        .map((column, at) => {
          const text = column[row] ?? "";
          const room = Math.max(0, (widths[at] ?? 0) - stringWidth(text));
          const left = { left: 0, center: room >> 1, right: room }[table.align[at] ?? "left"];
          return " ".repeat(left) + text + " ".repeat(room - left);
        })
        .join(dim(" │ "))
        .trimEnd(),
    );
  };
  const rule = dim(widths.map((own) => "─".repeat(own)).join("─┼─"));
  return [...(headed ? [...record(header), rule] : []), ...body.flatMap(record)];
}

export const languageOf = (info = ""): string => info.trim().split(/\s/, 1)[0] ?? "";

/** The rows of a token that was lexed from safe text. */
export function blockRows(lexed: Token, width: number): string[] {
  const token = lexed as MarkedToken;
  const inside = (tokens: Token[], by: number) => tokens.flatMap((child) => blockRows(child, width - by));
  if (width < NARROWEST_BLOCK) return wrap(token.raw.trimEnd(), width);
  switch (token.type) {
    case "space":
      return [""];
    case "checkbox":
      return [];
    case "heading":
      return wrap(bold((token.depth <= 2 ? magenta : String)(inline(token.tokens))), width);
    case "paragraph":
    case "text":
      return wrap(inline(token.tokens ?? []), width);
    case "hr":
      return [dim("─".repeat(Math.min(width, 40)))];
    case "code":
      return codeRows(token.text.split("\n"), languageOf(token.lang), width);
    case "blockquote":
      return inside(token.tokens, 2).map((row) => dim("│ ") + row);
    case "table":
      return tableRows(token, columnWidths(token, width), width);
    case "list":
      return token.items.flatMap(({ tokens, task, checked }, index) => {
        const box = task ? (checked ? "[x] " : "[ ] ") : "";
        const mark = `${token.ordered ? `${Number(token.start) + index}.` : "•"} ${box}`;
        const rows = inside(tokens, mark.length);
        return hang(dim(mark), rows.length > 0 ? rows : [""]);
      });
    default:
      return wrap(token.raw.trimEnd(), width);
  }
}
