import { clip } from "./output.ts";

const SHOWN_LINES = 12;
/** A line this common, such as a closing brace, does not tell where a passage is. */
const MAX_PLACES = 20;

const squeezed = (line: string) => line.replace(/\s+/g, "");

/** The line where most of `wanted` lines up with the file, white space aside. */
function bestAlignment(lines: string[], wanted: string[]): number | undefined {
  const places = new Map<string, number[]>();
  for (const line of wanted) if (line) places.set(line, []);
  lines.forEach((line, at) => void places.get(line)?.push(at));
  const votes = new Map<number, number>();
  wanted.forEach((line, offset) => {
    const found = places.get(line) ?? [];
    for (const at of found.slice(0, MAX_PLACES))
      votes.set(at - offset, (votes.get(at - offset) ?? 0) + 1 / found.length);
  });
  return [...votes].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** The first line that holds either half of `wanted`: one slip leaves the other half intact. */
function halfMatch(lines: string[], wanted: string): number | undefined {
  const middle = wanted.length >> 1;
  for (const part of [wanted, wanted.slice(0, middle), wanted.slice(middle)]) {
    const at = part.length < 4 ? -1 : lines.findIndex((line) => line.includes(part));
    if (at >= 0) return at;
  }
  return undefined;
}

/** Numbered lines of `text` that resemble a passage it does not contain. */
export function nearestText(text: string, passage: string): string | undefined {
  const lines = text.split("\n");
  const have = lines.map(squeezed);
  const wanted = passage.split("\n").map(squeezed);
  const start = bestAlignment(have, wanted) ?? halfMatch(have, wanted.find(Boolean) ?? "");
  if (start === undefined) return undefined;
  const firstDifference = wanted.findIndex((line, offset) => line !== have[start + offset]);
  const from = Math.max(0, start, start + firstDifference - SHOWN_LINES / 2);
  return lines
    .slice(from, from + Math.min(wanted.length + 1, SHOWN_LINES))
    .map((line, offset) => `${from + offset + 1}\t${clip(line, 500)}`)
    .join("\n");
}
