import * as fc from "fast-check";
import { expect, it } from "vitest";
import { lexBlocks } from "./blocks.ts";

const PIECES = [
  "# Title",
  "Some *text*",
  "1. one",
  "2. two",
  "- item",
  "  more",
  "```ts",
  "```",
  "> quote",
  "",
  "",
  "a | b",
  "--- | ---",
  "===",
  "[a]",
  "[a]: https://example.com",
];
const shape = ({ tokens }) => tokens.filter(({ type }) => type !== "space").map(({ type, raw }) => [type, raw.trim()]);

it("lexes streamed text as it would the whole", async () => {
  const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 20, size: "max" }).map((lines) => lines.join("\n"));
  const property = fc.property(texts, (text) => {
    let blocks = lexBlocks("");
    for (let end = 1; end <= text.length; end++) blocks = lexBlocks(text.slice(0, end), blocks);
    expect(shape(blocks)).toEqual(shape(lexBlocks(text)));
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

it("keeps finished blocks as they are", () => {
  const before = lexBlocks("one\n\ntwo\n\nthree\n\nfo");
  expect(lexBlocks(`${before.text}ur`, before).tokens[2]).toBe(before.tokens[2]);
});
