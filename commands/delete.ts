import { exists } from "../domain/conversation/state.ts";
import { AnimaError, hasCode } from "../domain/errors.ts";
import { cancelTurn } from "./conversation-commands.ts";
import type { Services } from "./services.ts";

const TRIES = 5;

async function erase(services: Services, actor: string, id: string): Promise<string | null> {
  await cancelTurn(services, actor, id);
  const conversation = await services.conversations.use(id, (loaded) => loaded);
  if (!exists(conversation.state)) return null;
  if (conversation.state.turn) throw new AnimaError("CONFLICT", "The conversation keeps starting new turns.");
  const head = await services.log.head(conversation.stream);
  const data = { previousHash: head.hash };
  await services.log.erase(conversation.stream, head, {
    type: "ConversationDeleted",
    data,
    actor,
    at: new Date().toISOString(),
  });
  conversation.break(new AnimaError("CONFLICT", "The conversation was deleted."));
  return conversation.state.outpostInstanceId;
}

/** Stops the conversation's turn, and erases its content from the log, the read models, the disk and its outpost. */
export function deleteConversation(services: Services, actor: string, id: string): Promise<void> {
  return services.scrubber.after(async () => {
    for (let tries = 1; ; tries++) {
      try {
        const instanceId = await erase(services, actor, id);
        if (instanceId)
          await services.links.request(instanceId, "forgetConversation", { conversationId: id }).catch(() => {});
        return;
      } catch (error) {
        if (!hasCode(error, "CONFLICT") || tries === TRIES) throw error;
      }
    }
  });
}
