/** Every worktree is `…/[.]anima-worktrees/NAME/REPOSITORY`, on the branch `anima/NAME` or `anima-NAME`. */
export const WORKTREES_FOLDER = "anima-worktrees";

export interface Worktree {
  branch: string;
  /** Its top folder. The workspace may be a folder inside. */
  path: string;
  /** The workspace that it stands for, whose World and grants it shares. */
  checkout: string;
  /** The repository's common git folder. */
  gitDir: string;
  removed?: true;
}

export const worktreeRemoved = ({ branch }: Worktree): string =>
  `This conversation's worktree (${branch}) was removed. Use /fork to go on in a new one.`;

export const LOSS_KINDS = ["uncommitted", "untracked", "ignored", "commits"] as const;
export type LossKind = (typeof LOSS_KINDS)[number];

/** What removing a worktree would destroy. `items` are the first of `count`. */
export type WorktreeLosses = Record<LossKind, { count: number; items: string[] }> & {
  /** Names this state. `null` when nothing would be lost. */
  confirmation: string | null;
};

export interface WorktreeRequests {
  createWorktree: { params: { workspaceRoot: string }; reply: { root: string; worktree: Worktree } };
  worktreeLosses: { params: { worktree: Worktree }; reply: WorktreeLosses };
  /** Ends these conversations' commands too. Fails with CONFLICT unless `confirmation` names what would be lost. */
  removeWorktree: {
    params: { worktree: Worktree; confirmation: string | null; conversationIds: string[] };
    reply: WorktreeLosses;
  };
}
