import type { RecordedEvent } from "../../domain/conversation/events.ts";
import { type ConversationState, evolve, NO_CONVERSATION } from "../../domain/conversation/state.ts";
import { foldEvents } from "../../domain/transcript/fold.ts";
import { type Item, isOpen } from "../../domain/transcript/items.ts";
import type { HabitatConnection } from "./connection.ts";
import { CONVERSATION_EVENTS, MESSAGES, type Page } from "./operations.ts";

/** Replaced whole at each change. An item that did not change keeps its identity. */
export interface ConversationSnapshot {
  loaded: boolean;
  error?: unknown;
  state: ConversationState;
  items: readonly Item[];
  hasMoreBefore: boolean;
}

const PAGE = 50;
const KEPT = 4 * PAGE;

/** A conversation's latest page, kept current from the log through any reconnections. */
export class LiveConversation {
  snapshot: ConversationSnapshot = { loaded: false, state: NO_CONVERSATION, items: [], hasMoreBefore: false };
  readonly #listeners = new Set<(events: readonly RecordedEvent[]) => void>();
  #loadingOlder: Promise<void> | undefined;

  constructor(
    private readonly habitat: HabitatConnection,
    readonly id: string,
  ) {}

  /** `listener` runs after each change of the snapshot, with the live events that caused it, if any. */
  readonly subscribe = (listener: (events: readonly RecordedEvent[]) => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  /** Loads and follows until `signal` aborts. A failure goes into the snapshot. */
  async follow(signal: AbortSignal): Promise<void> {
    try {
      const page = await this.#page(undefined, signal);
      if (!page || signal.aborted) return;
      const { hasMoreBefore, conversation } = page;
      this.#set({ loaded: true, state: conversation.state, items: page.items.map(({ item }) => item), hasMoreBefore });
      await this.habitat.follow(
        CONVERSATION_EVENTS,
        () => ({ conversationId: this.id, afterPos: this.snapshot.state.headPos }),
        ({ conversationEvents }) => this.#apply(conversationEvents),
        signal,
      );
    } catch (error) {
      if (!signal.aborted) this.#set({ error });
    }
  }

  readonly loadOlder = (): Promise<void> => {
    this.#loadingOlder ??= this.#prependPage().finally(() => {
      this.#loadingOlder = undefined;
    });
    return this.#loadingOlder;
  };

  /** For a view that is at the end: lets go of all but the last few pages, so that memory levels off. */
  trim(): void {
    const { items } = this.snapshot;
    if (items.length <= 2 * KEPT || this.#loadingOlder || items.slice(0, -KEPT).some(isOpen)) return;
    this.#set({ items: items.slice(-KEPT), hasMoreBefore: true });
  }

  async #prependPage(): Promise<void> {
    const { items, state, hasMoreBefore } = this.snapshot;
    if (!hasMoreBefore) return;
    const beforePos = items[0]?.pos ?? state.headPos + 1;
    const meanwhile: RecordedEvent[] = [];
    const stop = this.subscribe((events) => meanwhile.push(...events));
    const page = await this.#page(beforePos).finally(stop);
    if (!page) return;
    // A call on the older page may have finished, or been rewound, while the page was on its way.
    const missed = meanwhile.filter(({ pos }) => pos > page.conversation.state.headPos);
    const older = foldEvents(
      missed,
      page.items.map(({ item }) => item),
    ).filter(({ pos }) => pos < beforePos);
    this.#set({ items: [...older, ...this.snapshot.items], hasMoreBefore: page.hasMoreBefore });
  }

  async #page(beforePos?: number, signal?: AbortSignal): Promise<Page | undefined> {
    const variables = { conversationId: this.id, beforePos, limit: PAGE };
    return (await this.habitat.persist((socket) => socket.request<{ messages: Page }>(MESSAGES, variables), signal))
      ?.messages;
  }

  #apply(events: RecordedEvent[]): void {
    const { items, state } = this.snapshot;
    this.#set({ items: foldEvents(events, [...items]), state: events.reduce(evolve, state) }, events);
    const rewound = events.some(({ type }) => type === "Rewound");
    if (rewound && this.snapshot.items.length < PAGE) this.loadOlder().catch((error) => this.#set({ error }));
  }

  #set(change: Partial<ConversationSnapshot>, events: readonly RecordedEvent[] = []): void {
    this.snapshot = { ...this.snapshot, ...change };
    for (const listener of this.#listeners) listener(events);
  }
}
