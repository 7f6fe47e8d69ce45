import { useEffect, useMemo, useSyncExternalStore } from "react";
import type { LiveConversation } from "../../client/api/live-conversation.ts";
import { mayChangeProject, PROJECT_COMMANDS } from "../../client/api/project.ts";
import { type SlashCommand, withProjectCommands } from "../../client/api/slash-commands.ts";
import { useApi } from "../app/habitat.tsx";
import type { Draft } from "./draft.ts";

/** Asked for only while a command is being typed, since the Habitat must load the conversation to answer. */
export function useCommands(live: LiveConversation, { text }: Draft): readonly SlashCommand[] {
  const typing = useSyncExternalStore(text.subscribe, () => text.get().startsWith("/"));
  const { data, refetch } = useApi(PROJECT_COMMANDS, { conversationId: live.id }, !typing);
  useEffect(
    () => live.subscribe((events) => typing && events.some(mayChangeProject) && refetch()),
    [live, typing, refetch],
  );
  return useMemo(() => withProjectCommands(data?.projectCommands ?? []), [data]);
}
