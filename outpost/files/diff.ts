import { LIMITS } from "../../domain/limits.ts";
import { clip, fitting } from "./output.ts";
import { commonTextEnds } from "./splice.ts";

export interface Diff {
  diff: string;
  additions: number;
  deletions: number;
}

const CONTEXT = 3;
const LINE_LENGTH = 2000;
const CUT = "\\ The rest of the diff is cut";
/** A minimal diff costs the square of the changed lines. Past these bounds the change is shown as one block. */
const EFFORT = { lines: 100_000, maxEditLength: 1000, timeout: 250 };

export function countNewlines(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

const countLines = (text: string) => countNewlines(text) + Number(text !== "" && !text.endsWith("\n"));

export function cutDiff(lines: string[], bytes: number): string {
  const kept = fitting(lines, bytes - CUT.length, lines.length);
  return (kept.length < lines.length ? [...kept, CUT] : kept).join("\n");
}

/** Only the changed lines and their context, so that the cost follows the change and not the file. */
function changedRegion(before: string, after: string) {
  const { prefix, suffix } = commonTextEnds(before, after);
  let start = prefix;
  let end = before.length - suffix;
  for (let line = 0; line <= CONTEXT; line++) {
    start = start > 0 ? before.lastIndexOf("\n", start - 1) : -1;
    end = before.indexOf("\n", end) + 1 || before.length;
  }
  start++;
  return {
    skipped: countNewlines(before.slice(0, start)),
    from: before.slice(start, end),
    to: after.slice(start, after.length - (before.length - end)),
  };
}

export async function displayDiff(before: string, after: string): Promise<Diff> {
  const { skipped, from, to } = changedRegion(before, after);
  const [oldLines, newLines] = [countLines(from), countLines(to)];
  const { lines: most, ...bounds } = EFFORT;
  const minimal =
    from && to && oldLines + newLines <= most
      ? (await import("diff")).structuredPatch("", "", from, to, "", "", { context: CONTEXT, ...bounds })
      : undefined;
  const marked = (sign: string, text: string, count: number) =>
    text.split("\n", Math.min(count, LIMITS.diffBytes / 2)).map((line) => sign + line);
  const hunks = minimal?.hunks ?? [
    {
      oldStart: 1,
      newStart: 1,
      oldLines,
      newLines,
      lines: [...marked("-", from, oldLines), ...marked("+", to, newLines)],
    },
  ];
  const range = (start: number, count: number) => `${skipped + start - Number(count === 0)},${count}`;
  const lines = hunks.flatMap((hunk) => [
    `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
    ...hunk.lines.map((line) => clip(line.replace(/\r$/, ""), LINE_LENGTH)),
  ]);
  const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  return {
    diff: cutDiff(lines, LIMITS.diffBytes),
    additions: minimal ? count("+") : newLines,
    deletions: minimal ? count("-") : oldLines,
  };
}
