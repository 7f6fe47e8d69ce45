import { afterEach, expect, it, vi } from "vitest";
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
