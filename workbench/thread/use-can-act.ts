import { useLists } from "../app/lists.tsx";
import { useStore } from "../app/store.ts";
import { useConversation } from "../conversation/context.ts";

/** Neither a viewer nor a past moment can change anything. */
export function useCanAct(): boolean {
  const past = useStore(useConversation().moment);
  return !useLists().readOnly && !past;
}
