import { afterEach, expect, it, vi } from "vitest";
import { rankPaths } from "./mentions.ts";

afterEach(() => vi.restoreAllMocks());

it("keeps the best twenty, wherever they are in the listing", async () => {
  const paths = Array.from({ length: 3000 }, (_, index) => `cards/part${index}/index.ts`);
  const ranked = await rankPaths([...paths, "src/cart.ts"], "cart");
  expect([ranked.length, ranked[0]]).toEqual([20, "src/cart.ts"]);
});

it("gives way between any two paths, once its time is used", async () => {
  let now = 0;
  vi.spyOn(performance, "now").mockImplementation(() => (now += 100));
  const pauses = vi.spyOn(globalThis, "setTimeout");
  await rankPaths(["a1", "a2", "a3"], "a");
  expect(pauses.mock.calls.filter(([, delay]) => delay === undefined).length).toBeGreaterThanOrEqual(3);
});
