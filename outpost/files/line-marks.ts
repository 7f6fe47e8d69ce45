import type { Stats } from "node:fs";
import { settled, unchanged } from "../project/reader.ts";

/** `passed` lines end before the byte `at`. */
export interface Mark {
  passed: number;
  at: number;
}

const START: Mark = { passed: 0, at: 0 };
const GAP_BYTES = 1024 * 1024;
const FILES_KEPT = 16;
const known = new Map<string, { stats: Stats; marks: Mark[] }>();

/** Where lines start in a large file, as earlier reads found. Without it, paging through would cost its size squared. */
export function lineMarks(absolute: string, stats: Stats) {
  const held = known.get(absolute);
  const marks = held && unchanged(held.stats, stats) ? held.marks : [];
  known.delete(absolute);
  if (stats.size > GAP_BYTES && settled(stats)) known.set(absolute, { stats, marks });
  for (const old of [...known.keys()].slice(0, -FILES_KEPT)) known.delete(old);
  return {
    before: (line: number): Mark => marks.findLast(({ passed }) => passed < line) ?? START,
    add(passed: number, at: number): void {
      if (at >= (marks[marks.length - 1] ?? START).at + GAP_BYTES) marks.push({ passed, at });
    },
  };
}
export type LineMarks = ReturnType<typeof lineMarks>;
