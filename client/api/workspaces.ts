import type { ConversationSummary, OutpostSummary } from "./operations.ts";

export const baseName = (path: string): string => path.split("/").findLast(Boolean) ?? path;

/** A worktree is listed under the workspace that it was made from. */
export const checkoutOf = ({ worktree, workspaceRoot }: ConversationSummary): string | null =>
  worktree?.checkout ?? workspaceRoot;

export interface WorkspaceGroup {
  /** The workspace's base name; `null` for the conversations that have none. */
  name: string | null;
  conversations: ConversationSummary[];
  /** By conversation id, where the group has several roots: the least that tells this one's from the others. */
  hints: Map<string, string>;
}

function hintsFor(conversations: ConversationSummary[], outposts: readonly OutpostSummary[]): Map<string, string> {
  const roots = [...new Set(conversations.map((conversation) => checkoutOf(conversation) ?? ""))];
  const machines = [...new Set(conversations.map(({ outpostInstanceId }) => outpostInstanceId))];
  const hostOf = (id: string | null) => outposts.find(({ instanceId }) => instanceId === id)?.hostname;
  const hostsDiffer = new Set(machines.map(hostOf)).size === machines.length;
  const parents = (root: string, count: number) =>
    root
      .split("/")
      .slice(-count - 1, -1)
      .join("/") || "/";
  let depth = 1;
  while (depth < 20 && new Set(roots.map((root) => parents(root, depth))).size < roots.length) depth++;
  return new Map(
    conversations.flatMap((conversation) => {
      const { id, outpostInstanceId } = conversation;
      const workspaceRoot = checkoutOf(conversation);
      const machine =
        machines.length > 1 && ((hostsDiffer && hostOf(outpostInstanceId)) || outpostInstanceId?.slice(0, 4));
      const hint = [machine, roots.length > 1 && parents(workspaceRoot ?? "", depth)].filter(Boolean).join(":");
      return hint && workspaceRoot ? [[id, hint] as const] : [];
    }),
  );
}

/** In order of latest activity, with the group that has no workspace last. */
export function groupByWorkspace(
  conversations: readonly ConversationSummary[],
  outposts: readonly OutpostSummary[],
): WorkspaceGroup[] {
  const groups = new Map<string | null, ConversationSummary[]>();
  for (const conversation of conversations) {
    const root = checkoutOf(conversation);
    const name = root && baseName(root);
    if (!groups.get(name)?.push(conversation)) groups.set(name, [conversation]);
  }
  return [...groups]
    .map(([name, members]) => ({ name, conversations: members, hints: hintsFor(members, outposts) }))
    .sort((a, b) => Number(a.name === null) - Number(b.name === null));
}
