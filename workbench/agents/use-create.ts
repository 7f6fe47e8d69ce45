import { useLocation } from "wouter";
import { type ConversationInput, CREATE_CONVERSATION } from "../../client/api/operations.ts";
import { useMutate } from "../app/habitat.tsx";

/** Creates a conversation and opens it. */
export function useCreate(): (input: ConversationInput) => Promise<void> {
  const mutate = useMutate();
  const [, navigate] = useLocation();
  return async (input) => navigate(`/c/${(await mutate(CREATE_CONVERSATION, { input })).createConversation.id}`);
}
