import { useEffect, useMemo } from "react";
import type { LiveConversation } from "../../client/api/live-conversation.ts";
import { mayChangeProject, PROJECT_COMMANDS } from "../../client/api/project.ts";
import { type SlashCommand, withProjectCommands } from "../../client/api/slash-commands.ts";
import { useApi } from "../app/habitat.tsx";

export function useCommands(live: LiveConversation): readonly SlashCommand[] {
  const { data, refetch } = useApi(PROJECT_COMMANDS, { conversationId: live.id });
  useEffect(() => live.subscribe((events) => events.some(mayChangeProject) && refetch()), [live, refetch]);
  return useMemo(() => withProjectCommands(data?.projectCommands ?? []), [data]);
}
