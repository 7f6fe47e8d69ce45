import { exists } from "../domain/conversation/state.ts";
import { AnimaError, hasCode } from "../domain/errors.ts";
import { cancelTurn } from "./conversation-commands.ts";
import type { Services } from "./services.ts";
import { dropUnused } from "./worktrees/remove.ts";

const TRIES = 5;

async function erase(services: Services, actor: string, id: string): Promise<string | null> {
  if (await services.conversations.use(id, ({ state }) => state.turn)) await cancelTurn(services, actor, id);
  const conversation = await services.conversations.use(id, (loaded) => loaded);
  if (!exists(conversation.state)) return null;
  if (conversation.state.turn) throw new AnimaError("CONFLICT", "The conversation keeps starting new turns.");
  // First, since after a crash nothing else would lead to them.
  for (const { conversationId } of conversation.knowledge.subagents.values()) {
    // An imported file can name any conversation as its subagent.
    const isOwn = await services.conversations.use(conversationId, ({ state }) => state.parent?.id === id);
    if (isOwn) await eraseEverywhere(services, actor, conversationId);
  }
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

async function eraseEverywhere(services: Services, actor: string, id: string): Promise<void> {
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
}

/** Stops the conversation's turn, and erases its content and its subagents' from the log, the disk and its outpost. */
export async function deleteConversation(services: Services, actor: string, id: string): Promise<void> {
  const place = await services.conversations.use(id, ({ state }) => state);
  await services.scrubber.after(() => eraseEverywhere(services, actor, id));
  await dropUnused(services, place);
}
