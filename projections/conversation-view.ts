import { type ConversationState, statusOf } from "../domain/conversation/state.ts";

/**
 * A conversation as the API gives it. The fields that lists ask for are plain properties, which a compiled query
 * reads directly: a resolver for each would be half the cost of a long list.
 */
export function viewOf(id: string, state: ConversationState) {
  return {
    id,
    state,
    platform: state.platform,
    title: state.title,
    status: statusOf(state),
    mode: state.mode.toUpperCase(),
    model: state.model,
    effort: state.effort?.toUpperCase(),
    workspaceRoot: state.workspace?.root,
    worktree: state.workspace?.worktree,
    outpostInstanceId: state.outpostInstanceId,
    headPos: state.headPos,
    archived: state.archived,
    deleted: state.deleted,
    createdAt: state.createdAt,
    activeAt: state.activeAt,
    usage: state.usage,
  };
}

export type ConversationView = ReturnType<typeof viewOf>;
