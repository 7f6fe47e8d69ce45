import { type Store, store } from "../app/store.ts";
import { type OpenConversation, useConversation } from "../conversation/context.ts";

/** State that outlives the column, which leaves the page when it is closed, but not the conversation. */
export const perConversation = <T>(initial: T) => ({ initial, stores: new WeakMap<OpenConversation, Store<T>>() });

export function useKept<T>({ initial, stores }: ReturnType<typeof perConversation<T>>): Store<T> {
  const conversation = useConversation();
  const held = stores.get(conversation) ?? store(initial);
  stores.set(conversation, held);
  return held;
}
