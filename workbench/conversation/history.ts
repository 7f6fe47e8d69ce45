import { useEffect } from "react";
import type { HabitatConnection } from "../../client/api/connection.ts";
import type { LiveConversation } from "../../client/api/live-conversation.ts";
import { EVENTS } from "../../client/api/operations.ts";
import type { RecordedEvent } from "../../domain/conversation/events.ts";
import { useHabitat } from "../app/habitat.tsx";
import { store, useStore } from "../app/store.ts";
import { useConversation } from "./context.ts";

export interface History {
  /** The whole stream; `undefined` until all of it is here. A new array at each change, of the same event objects. */
  events: readonly RecordedEvent[] | undefined;
  error?: unknown;
}

/** Small enough to parse without holding up the page. */
const PAGE = 2000;

class SharedHistory {
  readonly current = store<History>({ events: undefined });
  #events: readonly RecordedEvent[] = [];
  #users = 0;
  #started = false;

  constructor(
    private readonly habitat: HabitatConnection,
    private readonly live: LiveConversation,
  ) {}

  /** Loading pauses when the last user has left, and the next one takes it up, after a failure too. */
  use(): () => void {
    this.#users++;
    if (!this.#started) void this.#load();
    return () => this.#users--;
  }

  get #lastPos(): number {
    return this.#events.at(-1)?.pos ?? 0;
  }

  async #load(): Promise<void> {
    this.#started = true;
    this.current.set({ events: undefined });
    try {
      while (this.#lastPos < this.live.snapshot.state.headPos) {
        const variables = { conversationId: this.live.id, afterPos: this.#lastPos, limit: PAGE };
        const page = await this.habitat.persist((socket) =>
          socket.request<{ events: RecordedEvent[] }>(EVENTS, variables),
        );
        if (!page?.events.length) break;
        this.#events = this.#events.concat(page.events);
        if (this.#users > 0) continue;
        this.#started = false;
        return;
      }
    } catch (error) {
      this.#started = false;
      this.current.set({ events: undefined, error });
      return;
    }
    this.live.subscribe((events) => this.#append(events));
    this.current.set({ events: this.#events });
  }

  /** The last page may have been ahead of the subscription. */
  #append(events: readonly RecordedEvent[]): void {
    const fresh = events.filter(({ pos }) => pos > this.#lastPos);
    if (fresh.length === 0) return;
    this.#events = this.#events.concat(fresh);
    this.current.set({ events: this.#events });
  }
}

const histories = new WeakMap<LiveConversation, SharedHistory>();

/** The open conversation's whole stream. It is fetched once something asks for it, and then kept live. */
export function useHistory(): History {
  const { live } = useConversation();
  const habitat = useHabitat();
  const history = histories.get(live) ?? new SharedHistory(habitat, live);
  histories.set(live, history);
  useEffect(() => history.use(), [history]);
  return useStore(history.current);
}
