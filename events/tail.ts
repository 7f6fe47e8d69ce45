import { setTimeout as sleep } from "node:timers/promises";
import { StorageOutage } from "../domain/errors.ts";
import { LIMITS } from "../domain/limits.ts";
import type { EventLog, StoredEvent } from "./log.ts";
import { storageError } from "./sql/errors.ts";

const BATCH = { limit: 1000, maxBytes: LIMITS.appendBytes };
const RETRY_MS = 500;
const RETRIES = 120;

/** A database that restarts under a read must not end a subscription. */
async function readPatiently(log: EventLog, stream: string, afterPos: number, signal: AbortSignal) {
  for (let tries = 0; !signal.aborted; tries++) {
    try {
      return await log.read(stream, { afterPos, ...BATCH });
    } catch (thrown) {
      const error = storageError(thrown);
      if (!(error instanceof StorageOutage) || tries === RETRIES) throw error;
      await sleep(RETRY_MS, undefined, { ref: false });
    }
  }
  return [];
}

/**
 * A stream's events after `afterPos`, past then live, until `signal` aborts. It pulls from the log by position and
 * keeps nothing for a reader that is not waiting, so a slow reader costs one batch of memory.
 */
export async function* tail(
  log: EventLog,
  stream: string,
  afterPos: number,
  signal: AbortSignal,
): AsyncGenerator<StoredEvent[]> {
  let behind = true;
  let wake: ((events?: StoredEvent[]) => void) | undefined;
  const unwatch = log.watch(stream, (events) => {
    if (wake && events?.[0]?.pos === afterPos + 1) wake(events);
    else {
      behind = true;
      wake?.();
    }
    wake = undefined;
  });
  signal.addEventListener("abort", () => wake?.(), { once: true });
  try {
    while (!signal.aborted) {
      let events: StoredEvent[] | undefined;
      if (behind) {
        behind = false;
        events = await readPatiently(log, stream, afterPos, signal);
        if (events.length > 0) behind = true;
      } else {
        events = await new Promise((resolve) => {
          wake = resolve;
        });
      }
      const last = events?.at(-1);
      if (!events || !last) continue;
      afterPos = last.pos;
      yield events;
    }
  } finally {
    unwatch();
  }
}
