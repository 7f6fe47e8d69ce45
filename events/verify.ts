import { hash } from "node:crypto";
import { blobsOf } from "../domain/conversation/blobs.ts";
import type { ConversationEvent } from "../domain/conversation/events.ts";
import { messageOf } from "../domain/errors.ts";
import { chainHash } from "./hash-chain.ts";
import { type BlobStore, type Cursor, EMPTY_HEAD, type EventLog, type Head, type StoredEvent } from "./log.ts";

const BATCH = 2000;

export const fault = (stream: string, pos: number, what: string): string => `Event ${pos} of ${stream} ${what}.`;

/** Why `event` cannot be the one after `head`, if it cannot. */
export function chainFault(head: Head, event: StoredEvent): string | undefined {
  if (event.pos !== head.pos + 1) {
    return fault(event.stream, head.pos + 1, `is missing or out of order: event ${event.pos} is in its place`);
  }
  if (chainHash(head.hash, event, JSON.stringify(event.data)) === event.hash) return undefined;
  return fault(event.stream, event.pos, "was altered: it does not match its hash");
}

/** Why `bytes` are not the blob that `event` refers to, if they are not. */
export function blobFault(event: StoredEvent, blob: string, bytes: Uint8Array | undefined): string | undefined {
  if (bytes && hash("sha256", bytes) === blob) return undefined;
  return fault(event.stream, event.pos, `refers to blob ${blob}, which ${bytes ? "was altered" : "is missing"}`);
}

/** Gives the events before an unreadable one, and then throws. */
async function* everyEvent(log: EventLog): AsyncGenerator<StoredEvent[]> {
  let after: Cursor | null = null;
  for (let limit = BATCH; ;) {
    try {
      const { events, cursor } = await log.readAll(after, limit);
      if (events.length === 0) return;
      after = cursor;
      yield events;
    } catch (error) {
      if (limit === 1) throw error;
      limit = Math.ceil(limit / 2);
    }
  }
}

/** What a tombstone chains to, once the events before it are gone. */
async function erasedHead(log: EventLog, { stream, pos, data }: StoredEvent): Promise<Head | undefined> {
  if (pos < 2 || (await log.read(stream, { toPos: pos - 1, limit: 1 })).length > 0) return undefined;
  return { pos: pos - 1, hash: (data as { previousHash?: string } | null)?.previousHash ?? "" };
}

export interface Verification {
  events: number;
  streams: number;
  /** The first wrong event of each stream that has one, in the order of the log. */
  faults: string[];
}

/**
 * Checks every stream, holding one batch of events and one head for each stream. A chain cannot show that its end
 * was cut off, so `reached` gives the positions that streams are known to have had before this call.
 */
export async function verifyLog(
  { log, blobs }: { log: EventLog; blobs: BlobStore },
  reached: ReadonlyMap<string, number>,
): Promise<Verification> {
  const heads = new Map<string, Head>();
  const faults = new Map<string, string>();
  let count = 0;
  const result = (...more: string[]) => ({ events: count, streams: heads.size, faults: [...faults.values(), ...more] });
  try {
    for await (const events of everyEvent(log)) {
      count += events.length;
      for (const event of events) {
        const { stream } = event;
        const erased = event.type === "ConversationDeleted" ? await erasedHead(log, event) : undefined;
        // A conversation that is deleted during the check loses its blobs under it.
        if (erased) faults.delete(stream);
        if (faults.has(stream)) continue;
        let found = chainFault(erased ?? heads.get(stream) ?? EMPTY_HEAD, event);
        for (const blob of found ? [] : blobsOf(event as ConversationEvent)) {
          found ??= blobFault(event, blob, await blobs.get(blob));
        }
        if (found) faults.set(stream, found);
        heads.set(stream, { pos: event.pos, hash: event.hash });
      }
    }
  } catch (error) {
    return result(`${messageOf(error)} The log after it was not checked.`);
  }
  for (const [stream, known] of reached) {
    const { pos } = heads.get(stream) ?? EMPTY_HEAD;
    if (pos >= known || faults.has(stream)) continue;
    faults.set(stream, fault(stream, pos + 1, `is missing: the stream is cut off, and once reached event ${known}`));
  }
  return result();
}
