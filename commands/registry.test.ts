import { afterEach, expect, it, vi } from "vitest";
import { AnimaError } from "../domain/errors.ts";
import { Registry } from "./registry.ts";

afterEach(() => vi.useRealTimers());

it("lets idle conversations leave memory, but never one in use", async () => {
  vi.useFakeTimers();
  const registry = new Registry(async () => ({ isEmpty: false, durable: async () => {} }));
  void registry.use("busy", () => new Promise(() => {}));
  for (let index = 0; index < 100; index++) await registry.use(`idle${index}`, () => {});
  expect(registry.size).toBe(17);
  vi.runAllTimers();
  expect(registry.size).toBe(1);
});

/** Another writer gets in first `losses` times, each of which takes `ms`. */
function contend(losses, ms) {
  vi.useFakeTimers();
  const registry = new Registry(async () => ({ isEmpty: false, durable: async () => {} }));
  let tries = 0;
  return registry.use("busy", (aggregate) => {
    if (++tries > losses) return "stored";
    vi.advanceTimersByTime(ms);
    aggregate.broken = new AnimaError("CONFLICT", "Overtaken.");
    throw aggregate.broken;
  });
}

it.each([
  [500, 50],
  [5, 600_000],
])("outlasts a writer that gets in first %i times, %i ms apart", async (losses, ms) => {
  expect(await contend(losses, ms)).toBe("stored");
});

it("gives up on a writer that always gets in first", async () => {
  await expect(contend(Infinity, 50)).rejects.toMatchObject({ code: "CONFLICT" });
});
