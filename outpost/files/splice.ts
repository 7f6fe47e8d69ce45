/** The greatest length up to `most` for which `same(0, length)` holds, found with few, native comparisons. */
function longestRun(most: number, same: (from: number, to: number) => boolean): number {
  let low = 0;
  for (let high = most; low < high;) {
    const middle = Math.ceil((low + high) / 2);
    if (same(low, middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** How much two sequences share at the start, and then at the end. */
export function commonEnds<T extends { length: number }>(
  a: T,
  b: T,
  same: (aStart: number, bStart: number, length: number) => boolean,
): { prefix: number; suffix: number } {
  const most = Math.min(a.length, b.length);
  const prefix = longestRun(most, (from, to) => same(from, from, to - from));
  return { prefix, suffix: longestRun(most - prefix, (from, to) => same(a.length - to, b.length - to, to - from)) };
}

/** Never parts a surrogate pair. */
export function commonTextEnds(a: string, b: string): { prefix: number; suffix: number } {
  const { prefix, suffix } = commonEnds(a, b, (i, j, length) => a.slice(i, i + length) === b.slice(j, j + length));
  const inPair = (at: number) => Number((a.codePointAt(at - 1) ?? 0) > 0xffff);
  return { prefix: prefix - inPair(prefix), suffix: suffix - inPair(a.length - suffix) };
}

/** The one replacement that turns `before` into `after`. */
export function spliceBetween(before: Buffer, after: Buffer): { at: number; removed: Buffer; inserted: Buffer } {
  const { prefix, suffix } = commonEnds(
    before,
    after,
    (i, j, length) => before.compare(after, j, j + length, i, i + length) === 0,
  );
  return {
    at: prefix,
    removed: before.subarray(prefix, before.length - suffix),
    inserted: after.subarray(prefix, after.length - suffix),
  };
}
