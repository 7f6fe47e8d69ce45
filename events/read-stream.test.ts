import { expect, it } from "vitest";
import { readStream } from "./log.ts";

it("lets other work run during a long read from a store that never leaves the event loop", async () => {
  const log = { read: async (_, { afterPos }) => (afterPos < 5 ? [{ pos: afterPos + 1 }] : []) };
  const order = [];
  setImmediate(() => order.push("other"));
  for await (const [{ pos }] of readStream(log, "conversation-a")) order.push(pos);
  expect(order).toEqual([1, 2, "other", 3, 4, 5]);
});
