import { hash } from "node:crypto";
import { AnimaError } from "../domain/errors.ts";
import { type AnyEvent, EVENT_VERSION } from "../domain/event.ts";
import { LIMITS } from "../domain/limits.ts";
import type { Head, NewEvent, StoredEvent } from "./log.ts";

type Envelope = Omit<StoredEvent, "hash" | "data">;

export function chainHash(previous: string, { stream, pos, type, version, at, actor }: Envelope, json: string): string {
  return hash("sha256", JSON.stringify([previous, stream, pos, type, version, at, actor]) + json);
}

export interface Sealed<E extends AnyEvent = AnyEvent> {
  event: StoredEvent<E>;
  /** `event.data` as it was hashed, which is how a store must keep it. */
  json: string;
}

/** Gives each event its position and hash after `head`. */
export function seal<E extends AnyEvent>(stream: string, head: Head, events: NewEvent<E>[]): Sealed<E>[] {
  let previous = head.hash;
  return events.map((draft, index) => {
    const json = JSON.stringify(draft.data);
    const event = { ...draft, stream, pos: head.pos + index + 1, version: EVENT_VERSION, hash: "" };
    previous = event.hash = chainHash(previous, event, json);
    return { event, json };
  });
}

export function assertAppendSize(bytes: number): void {
  if (bytes > LIMITS.appendBytes) {
    throw new AnimaError("BAD_INPUT", `Too large to store: ${bytes} bytes, and the limit is ${LIMITS.appendBytes}.`);
  }
}
