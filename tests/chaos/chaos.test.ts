import { expect, it } from "vitest";
import { runChaos } from "./chaos.ts";

it("loses, repeats and doubles nothing under random kills", async () => {
  const { kills, totals, problems } = await runChaos({ kills: 10, seed: 1 });
  expect(problems).toEqual([]);
  for (const amount of [...Object.values(kills), totals.effects]) expect(amount).toBeGreaterThan(0);
});
