import { setTimeout as sleep } from "node:timers/promises";
import { readConversation } from "../../commands/transfer/export.ts";
import { jsonLine } from "../../domain/transcript/json-line.ts";
import { pauseBetween, Replay } from "../../domain/transcript/replay.ts";
import { withExistingStorage } from "./existing-home.ts";
import { print } from "./print.ts";

export const replay = ({ id, json, to, speed }: { id: string; json?: boolean; to?: number; speed?: number }) =>
  withExistingStorage(async ({ log }) => {
    const text = new Replay();
    let previous: { at: string } | undefined;
    // Kept against the clock, so that the time spent printing and oversleeping does not add up.
    let due = performance.now();
    for await (const events of await readConversation(log, id, to)) {
      let unprinted = "";
      for (const event of events) {
        if (speed && previous) {
          due += pauseBetween(previous, event, speed);
          if (due > performance.now()) {
            await print(unprinted);
            unprinted = "";
            await sleep(Math.max(0, due - performance.now()));
          }
        }
        previous = event;
        unprinted += json ? `${jsonLine(event)}\n` : text.feed(event);
      }
      await print(unprinted);
    }
    await print(text.end());
  });
