import * as fc from "fast-check";
import { expect, it, vi } from "vitest";
import { Coalescer, MAX_PIECE_UNITS } from "./coalesce.ts";
import { COALESCE_MS } from "./limits.ts";
import { byteLength, clip, clipBytes, plainText } from "./text.ts";

it("L3 clips between characters", async () => {
  await fc.assert(
    fc.property(fc.string({ unit: "binary" }), fc.nat(20), (text, max) => {
      for (const start of [clip(text, max), clipBytes(text, max)]) {
        expect(start.isWellFormed() && text.startsWith(start) && start.length <= max).toBe(true);
      }
      expect(byteLength(clipBytes(text, max))).toBeLessThanOrEqual(max);
    }),
    { seed: 1 },
  );
});

it("leaves no escape, control or reordering character", () => {
  expect(plainText("\x1b[1;31ma\x1b]0;title\x07\tb\r\nc\rd\0\u202e\x1b")).toBe("a\tb\nc\nd<U+202E>");
});

it("coalesces all but the first piece, in whole characters and bounded pieces", () => {
  vi.useFakeTimers();
  const pieces = [];
  const coalescer = new Coalescer((text) => pieces.push(text));
  for (const text of ["a", "b", "c\ud83d"]) coalescer.push(text);
  expect(pieces).toEqual(["a"]);
  vi.advanceTimersByTime(COALESCE_MS);
  coalescer.push(`\ude00${"x".repeat(MAX_PIECE_UNITS - 3)}😀`);
  coalescer.flush();
  expect(pieces).toEqual(["a", "bc", `😀${"x".repeat(MAX_PIECE_UNITS - 3)}`, "😀"]);
  expect(vi.getTimerCount()).toBe(0);
  vi.useRealTimers();
});
