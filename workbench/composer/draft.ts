import { nanoid } from "nanoid";
import { deliver, type Outgoing } from "../../client/api/composing.ts";
import type { HabitatConnection } from "../../client/api/connection.ts";
import { type Store, store } from "../app/store.ts";

/** A full storage costs only the copy that would outlast a reload. */
function keep(storage: Storage, key: string, value: string | unknown[]): void {
  storage.removeItem(key);
  try {
    if (value.length > 0) storage.setItem(key, JSON.stringify(value));
  } catch {}
}

const kept = <T>(storage: Storage, key: string, fallback: T): T =>
  JSON.parse(storage.getItem(key) ?? "null") ?? fallback;

// Images go in the tab's own storage, so that they cannot crowd out text and preferences.
const imagesKey = (owner: string) => `anima:images:${owner}`;

/** What has been written for one conversation and has not reached the Habitat. */
export class Draft {
  readonly text: Store<string>;
  /** Data URLs. */
  readonly images: Store<string[]>;
  /** Sent, in order, and not yet confirmed. Its images are data URLs too. */
  readonly outbox: Store<Outgoing[]>;
  readonly problem = store<unknown>(undefined);
  #flushing = false;

  constructor(private readonly id: string) {
    const [textKey, outboxKey] = [`anima:draft:${id}`, `anima:outbox:${id}`];
    this.text = store(kept(localStorage, textKey, ""));
    this.images = store(kept<string[]>(sessionStorage, imagesKey(id), []));
    this.outbox = store(
      kept<Outgoing[]>(localStorage, outboxKey, []).map((message) => ({
        ...message,
        images: kept<string[]>(sessionStorage, imagesKey(message.requestId), []),
      })),
    );
    this.text.subscribe(() => keep(localStorage, textKey, this.text.get()));
    this.images.subscribe(() => keep(sessionStorage, imagesKey(id), this.images.get()));
    this.outbox.subscribe(() => {
      const bare = this.outbox.get().map(({ images: _, ...message }) => message);
      keep(localStorage, outboxKey, bare);
    });
  }

  /** Adds to what is there, which is never thrown away. */
  add(text: string, images: string[] = []): void {
    const present = this.text.get();
    if (text && text !== present) this.text.set(present.trim() ? `${present}\n\n${text}` : text);
    if (images.length > 0) this.images.set([...this.images.get(), ...images]);
  }

  post(habitat: HabitatConnection, message: Omit<Outgoing, "requestId">): void {
    const requestId = nanoid();
    keep(sessionStorage, imagesKey(requestId), message.images);
    this.outbox.set([...this.outbox.get(), { ...message, requestId }]);
    void this.flush(habitat);
  }

  /** A message that the Habitat refuses returns to the draft. */
  async flush(habitat: HabitatConnection): Promise<void> {
    if (this.#flushing) return;
    this.#flushing = true;
    for (let [next] = this.outbox.get(); next; [next] = this.outbox.get()) {
      try {
        await deliver(habitat, this.id, { ...next, images: next.images.map((url) => url.slice(url.indexOf(",") + 1)) });
      } catch (error) {
        this.add(next.text, next.images);
        this.problem.set(error);
      }
      this.outbox.set(this.outbox.get().slice(1));
      sessionStorage.removeItem(imagesKey(next.requestId));
    }
    this.#flushing = false;
  }
}

const drafts = new Map<string, Draft>();

/** It outlives its page, so that a send goes on after the user has moved to another conversation. */
export function draftOf(conversationId = "new"): Draft {
  const draft = drafts.get(conversationId) ?? new Draft(conversationId);
  drafts.set(conversationId, draft);
  return draft;
}
