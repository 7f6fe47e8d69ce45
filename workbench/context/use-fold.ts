import { useRef } from "react";
import type { RecordedEvent } from "../../domain/conversation/events.ts";
import { useStore } from "../app/store.ts";
import { useConversation } from "../conversation/context.ts";
import { useHistory } from "../conversation/history.ts";

/**
 * A fold of the stream up to the moment that is shown, `undefined` while that loads. Each event is applied once, to
 * the same object, unless the timeline goes back.
 */
export function useFold<T extends { apply(event: RecordedEvent): void }>(Fold: new () => T) {
  const history = useHistory();
  const past = useStore(useConversation().moment);
  const events = past?.events ?? history.events;
  const held = useRef<{ fold: T; applied: number }>(undefined);
  if (!events) return { fold: undefined, error: history.error, past };
  if (!held.current || held.current.applied > events.length) held.current = { fold: new Fold(), applied: 0 };
  const { fold, applied } = held.current;
  for (const event of events.slice(applied)) fold.apply(event);
  held.current.applied = events.length;
  return { fold, error: undefined, past };
}
