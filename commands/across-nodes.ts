import { AnimaError } from "../domain/errors.ts";
import type { LockMode } from "../events/cluster.ts";
import type { Conversation } from "./conversation.ts";
import type { Services } from "./services.ts";

/**
 * `Conversation.withoutTurns` binds one node, and this lock the others. It is taken before the conversation is read,
 * and kept until what `work` recorded is durable.
 */
const locked =
  (mode: LockMode, refusal: string) =>
  async <T>({ cluster, conversations }: Services, id: string, work: (conversation: Conversation) => T | Promise<T>) => {
    if (!cluster) return conversations.use(id, work);
    const release = await cluster.tryLock(id, mode);
    if (!release) throw new AnimaError("CONFLICT", `${refusal} is under way. Try again when it has finished.`);
    return conversations.use(id, work).finally(release);
  };

/** `conversations.use`, for work that may start a turn. */
export const startingTurn = locked("shared", "An undo, redo, rewind or worktree removal");

/** `conversations.use`, for work during which no other node may start a turn or do such work. */
export const alone = locked("exclusive", "Another change to this conversation");
