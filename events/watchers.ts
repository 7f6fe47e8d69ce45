import type { StoredEvent } from "./log.ts";

type Listener = (events?: StoredEvent[]) => void;

/** The in-process half of `EventLog.watch`. */
export class Watchers {
  readonly #listeners = new Map<string | null, Set<Listener>>();

  add(stream: string | null, listener: Listener): () => void {
    const listeners = this.#listeners.getOrInsert(stream, new Set()).add(listener);
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(stream);
    };
  }

  /** For when appends may have been missed. */
  notifyAll(): void {
    for (const listeners of this.#listeners.values()) for (const listener of listeners) listener();
  }

  notify(stream: string, events?: StoredEvent[]): void {
    for (const key of [stream, null]) for (const listener of this.#listeners.get(key) ?? []) listener(events);
  }
}
