import { LIMITS } from "../../domain/limits.ts";

/** What a tool's lines may take up, leaving room for the notes that follow them. */
export const BODY_BYTES = LIMITS.toolOutputBytes - 1024;

/** What a person who is browsing gets in one `data`. */
export const BROWSE = { lines: 50_000, bytes: 2 * 1024 * 1024 } as const;

/** The leading lines that fit. */
export function fitting(lines: Iterable<string>, bytes = BODY_BYTES, count: number = LIMITS.toolOutputLines): string[] {
  const kept: string[] = [];
  let room = bytes;
  for (const line of lines) {
    room -= Buffer.byteLength(line) + 1;
    if (room < 0 || kept.length === count) break;
    kept.push(line);
  }
  return kept;
}

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}… [line cut]` : text;

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const binaryNotice = (path: string, size: number): string =>
  `${path} is a binary file (${plural(size, "byte")}); its content is not shown.`;

export const byName = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
