import { createContext, use, useSyncExternalStore } from "react";
import type { ConversationSnapshot, LiveConversation } from "../../client/api/live-conversation.ts";
import type { RecordedEvent } from "../../domain/conversation/events.ts";
import { type Store, useStore } from "../app/store.ts";

/** What the Context column is asked to show. A new object asks again, even for the same thing. */
export type Reveal =
  | { pane: "preview"; path: string; line?: number }
  | { pane: "terminals"; callId?: string }
  | { pane: "changes"; path?: string }
  | { pane: "files" | "project" | "debug" };

/** A past position of the timeline. */
export interface Moment {
  snapshot: ConversationSnapshot;
  /** The stream from its start, up to the snapshot's `headPos`. */
  events: readonly RecordedEvent[];
}

/** One open conversation. It never changes while that is open, so using it causes no render. */
export interface OpenConversation {
  id: string;
  live: LiveConversation;
  /** Set by the timeline; `null` in the present. */
  moment: Store<Moment | null>;
  /** Setting it also opens the Context column. */
  reveal: Store<Reveal | null>;
  /** Setting it puts this text in the composer. */
  compose: Store<{ text: string } | null>;
}

export const ConversationContext = createContext<OpenConversation | null>(null);

export function useConversation(): OpenConversation {
  const conversation = use(ConversationContext);
  if (!conversation) throw new Error("useConversation needs an open conversation");
  return conversation;
}

/** A part of the present snapshot; a render follows only when that part changes. `select` must not build an object. */
export function useLive<T>(select: (snapshot: ConversationSnapshot) => T): T {
  const { live } = useConversation();
  return useSyncExternalStore(live.subscribe, () => select(live.snapshot));
}

/** Like `useLive`, but of the timeline's moment when there is one. */
export function useShown<T>(select: (snapshot: ConversationSnapshot) => T): T {
  const { live, moment } = useConversation();
  const past = useStore(moment);
  return useSyncExternalStore(live.subscribe, () => select(past?.snapshot ?? live.snapshot));
}
