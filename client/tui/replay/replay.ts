import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { RecordedEvent } from "../../../domain/conversation/events.ts";
import { pauseBetween, Replay } from "../../../domain/transcript/replay.ts";
import type { HabitatConnection } from "../../api/connection.ts";
import { EVENTS } from "../../api/operations.ts";
import { withClient } from "../../cli/connect.ts";

const PAGE = 2000;

async function readEvents(habitat: HabitatConnection, conversationId: string): Promise<RecordedEvent[]> {
  const all: RecordedEvent[] = [];
  for (;;) {
    const { events } = await habitat.request(EVENTS, { conversationId, afterPos: all.at(-1)?.pos ?? 0, limit: PAGE });
    if (events.length === 0) return all;
    all.push(...events);
  }
}

async function printPlain(events: RecordedEvent[], speed?: number): Promise<void> {
  const text = new Replay();
  let due = performance.now();
  for (const [index, event] of events.entries()) {
    if (speed) due += pauseBetween(events[index - 1] ?? event, event, speed);
    if (due > performance.now()) await sleep(due - performance.now());
    if (!process.stdout.write(text.feed(event))) await once(process.stdout, "drain");
  }
  process.stdout.write(text.end());
}

export async function replay({ id, speed }: { id: string; speed?: number }): Promise<void> {
  const events = await withClient(({ habitat }) => readEvents(habitat, id));
  if (!process.stdin.isTTY || !process.stdout.isTTY) return printPlain(events, speed);
  await (await import("./Viewer.tsx")).showReplay(events, speed ?? 1);
}
