import { LIMITS } from "../domain/limits.ts";
import { byteLength, clip } from "../domain/text.ts";
import { ToolError } from "./tool.ts";

/** What a tool's own text may take up, leaving room for a few lines of notes. */
export const ROOM = { bytes: LIMITS.toolOutputBytes - 2048, lines: LIMITS.toolOutputLines - 20 } as const;

const MAX_ROW_UNITS = 8000;

/** A very long line counts as several, so that paging by line reaches all of it. */
function* rows(text: string): Generator<string> {
  for (let at = 0; at < text.length;) {
    const row = clip(text.slice(at, at + MAX_ROW_UNITS + 1), MAX_ROW_UNITS);
    const length = row.indexOf("\n") + 1 || row.length;
    yield row.slice(0, length);
    at += length;
  }
}

/** As much of `text` from line `offset` as one result holds, and how to get the rest. */
export function page(text: string, offset: number): string {
  let shown = "";
  let bytes = 0;
  let line = 0;
  for (const row of rows(text)) {
    if (++line < offset) continue;
    bytes += byteLength(row);
    if (bytes > ROOM.bytes || line - offset >= ROOM.lines) {
      return `${endLine(shown)}[Cut after line ${line - 1}. Continue with offset=${line}.]`;
    }
    shown += row;
  }
  if (offset > Math.max(line, 1)) throw new ToolError(`offset=${offset} is past the end: there are ${line} lines.`);
  return shown;
}

export const endLine = (text: string): string => (text === "" || text.endsWith("\n") ? text : `${text}\n`);
