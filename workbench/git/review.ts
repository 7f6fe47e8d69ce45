import type { GitAction, GitOutcome } from "../../domain/git/types.ts";
import { store } from "../app/store.ts";
import { useConversation } from "../conversation/context.ts";

/** What the user has prepared in one conversation. It outlives the pane, and the message a reload too. */
class Review {
  readonly picked = store<ReadonlySet<string>>(new Set());
  /** The file whose diff shows. */
  readonly active = store<string | undefined>(undefined);
  readonly message = store("");
  readonly running = store<GitAction["kind"] | null>(null);
  readonly outcome = store<GitOutcome | null>(null);

  constructor(conversationId: string) {
    const key = `anima:commit:${conversationId}`;
    this.message.set(sessionStorage.getItem(key) ?? "");
    this.message.subscribe(() => {
      // A full storage costs only the copy that would outlast a reload.
      try {
        sessionStorage.setItem(key, this.message.get());
      } catch {}
    });
  }

  toggle(path: string): void {
    const picked = new Set(this.picked.get());
    if (!picked.delete(path)) picked.add(path);
    this.picked.set(picked);
  }
}

const reviews = new Map<string, Review>();

export function useReview(): Review {
  const { id } = useConversation();
  const review = reviews.get(id) ?? new Review(id);
  reviews.set(id, review);
  return review;
}
