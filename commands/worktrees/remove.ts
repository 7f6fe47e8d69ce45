import { type ConversationState, exists } from "../../domain/conversation/state.ts";
import { AnimaError } from "../../domain/errors.ts";
import { LOSS_KINDS } from "../../domain/outpost/worktrees.ts";
import { alone } from "../across-nodes.ts";
import type { Conversation } from "../conversation.ts";
import type { Services } from "../services.ts";
import { sharers } from "./sharing.ts";

function worktreeOf(state: ConversationState) {
  if (!exists(state)) throw new AnimaError("NOT_FOUND", "There is no such conversation.");
  const { outpostInstanceId: instanceId, workspace } = state;
  const worktree = workspace?.worktree;
  if (!instanceId || !worktree) throw new AnimaError("BAD_INPUT", "This conversation does not work in a worktree.");
  if (state.parent) throw new AnimaError("BAD_INPUT", "A subagent's worktree is its parent's. Remove it there.");
  if (worktree.removed) throw new AnimaError("CONFLICT", "The worktree has been removed already.");
  return { instanceId, worktree };
}

export async function previewRemoval(services: Services, id: string) {
  const { instanceId, worktree } = await services.conversations.use(id, ({ state }) => worktreeOf(state));
  return services.links.request(instanceId, "worktreeLosses", { worktree });
}

/** Runs `work` while none of these conversations has a turn, or can start one. */
function whileIdle(
  services: Services,
  [id, ...rest]: string[],
  work: (held: Conversation[]) => Promise<void>,
  held: Conversation[] = [],
): Promise<void> {
  if (id === undefined) return work(held);
  return alone(services, id, (conversation) => {
    const { turn, title } = conversation.state;
    if (turn) {
      throw new AnimaError("CONFLICT", `A turn is running in this worktree, in "${title ?? id}". Stop it, or wait.`);
    }
    const next = () => whileIdle(services, rest, work, [...held, conversation]);
    return conversation.withoutTurns(next, "The worktree's removal");
  });
}

export async function removeWorktree(services: Services, actor: string, id: string, confirmation: string | null) {
  const { instanceId, worktree } = await services.conversations.use(id, ({ state }) => worktreeOf(state));
  const conversationIds = (await sharers(services, instanceId, worktree.path)).map((view) => view.id);
  await whileIdle(services, conversationIds, async (held) => {
    const lost = await services.links.request(instanceId, "removeWorktree", {
      worktree,
      confirmation,
      conversationIds,
    });
    const discarded = Object.fromEntries(LOSS_KINDS.map((kind) => [kind, lost[kind].count]));
    const data = { branch: worktree.branch, path: worktree.path, discarded };
    for (const conversation of held) {
      if (exists(conversation.state)) conversation.record(actor, { type: "WorktreeRemoved", data });
    }
  });
}

/** Removes a worktree that no conversation has any more, unless that would lose something or its outpost is away. */
export async function dropUnused(
  services: Services,
  place: Pick<ConversationState, "outpostInstanceId" | "workspace">,
) {
  const { outpostInstanceId: instanceId, workspace } = place;
  const worktree = workspace?.worktree;
  if (!instanceId || !worktree || worktree.removed) return;
  if ((await sharers(services, instanceId, worktree.path)).length > 0) return;
  const params = { worktree, confirmation: null, conversationIds: [] };
  await services.links.request(instanceId, "removeWorktree", params).catch(() => {});
}
