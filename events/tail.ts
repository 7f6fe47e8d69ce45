import { setTimeout as sleep } from "node:timers/promises";
import { StorageOutage } from "../domain/errors.ts";
import { LIMITS } from "../domain/limits.ts";
import type { EventLog, StoredEvent } from "./log.ts";
import { storageError } from "./sql/errors.ts";

const BATCH = { limit: 1000, maxBytes: LIMITS.appendBytes };
/** Live batches are at least this far apart: no screen shows more, and a quick turn pays for fewer messages. */
const FRAME_MS = 8;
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
  /** What has been appended while the reader waits. */
  let arrived: StoredEvent[] | undefined;
  let wake: ((value?: unknown) => void) | undefined;
  let yieldedAt = 0;
  const unwatch = log.watch(stream, (events) => {
    if (arrived && events?.[0]?.pos === afterPos + arrived.length + 1) arrived = arrived.concat(events);
    else behind = true;
    wake?.();
  });
  signal.addEventListener("abort", () => wake?.(), { once: true });
  try {
    while (!signal.aborted) {
      let events: StoredEvent[];
      if (behind) {
        behind = false;
        events = await readPatiently(log, stream, afterPos, signal);
        if (events.length > 0) behind = true;
      } else {
        arrived = [];
        const rest = yieldedAt + FRAME_MS - performance.now();
        if (rest > 0) await sleep(rest);
        if (arrived.length === 0 && !behind && !signal.aborted) await new Promise((resolve) => (wake = resolve));
        [events, arrived] = [arrived, undefined];
      }
      const last = events.at(-1);
      if (!last) continue;
      afterPos = last.pos;
      yieldedAt = performance.now();
      yield events;
    }
  } finally {
    unwatch();
  }
}
