import type { ConversationState } from "../../domain/conversation/state.ts";
import { WORKTREES_FOLDER, type Worktree } from "../../domain/outpost/worktrees.ts";
import type { Services } from "../services.ts";

/** The conversations, forks too, whose worktree holds this folder. A subagent runs only in its parent's turn. */
export async function sharers({ views }: Services, instanceId: string, folder: string) {
  if (!folder.includes(WORKTREES_FOLDER)) return [];
  await views.follower.catchUp();
  const holds = ({ parent, workspace }: ConversationState) =>
    !parent && workspace?.worktree && `${folder}/`.startsWith(`${workspace.worktree.path}/`);
  return (await views.conversations.inWorktrees(instanceId)).filter(({ state }) => holds(state));
}

/** Also when that happened after `state`, which is a past one. */
export async function wasRemoved(services: Services, { outpostInstanceId, workspace }: ConversationState) {
  if (!outpostInstanceId || !workspace?.worktree) return false;
  const others = await sharers(services, outpostInstanceId, workspace.worktree.path);
  return [workspace, ...others.map(({ state }) => state.workspace)].some((known) => known?.worktree?.removed);
}

/** For a folder that is named by its path, and turns out to be a conversation's worktree. */
export async function worktreeAt(services: Services, instanceId: string, root: string): Promise<Worktree | undefined> {
  const workspaces = (await sharers(services, instanceId, root)).map(({ state }) => state.workspace);
  const known = workspaces.find((workspace) => workspace?.root === root) ?? workspaces[0];
  if (!known?.worktree || known.worktree.removed) return undefined;
  const { checkout, path } = known.worktree;
  const top = checkout.slice(0, checkout.length - (known.root.length - path.length));
  return { ...known.worktree, checkout: top + root.slice(path.length) };
}
