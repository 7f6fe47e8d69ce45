export type GitChange = "added" | "modified" | "deleted" | "renamed" | "untracked" | "conflicted";

/** Paths are from the workspace's root. An untracked repository's path ends in `/`. */
export interface GitFile {
  path: string;
  /** The path before a rename. */
  from?: string;
  /** From the last commit to the index, and from the index to the disk. */
  staged: GitChange | null;
  unstaged: GitChange | null;
  /** Going by its name, such as `.env`. */
  secret: boolean;
}

export interface GitStatus {
  /** `null` when HEAD is detached. */
  branch: string | null;
  /** `null` before the first commit. */
  head: string | null;
  upstream: string | null;
  /** `null` without an upstream, or when it is gone. */
  ahead: number | null;
  behind: number | null;
  /** Such as `merge` or `rebase`. */
  unfinished: string | null;
  files: GitFile[];
  /** More files have changed than are listed. */
  cut: boolean;
}

export interface GitDiff {
  /** Unified hunks, from the last commit to the disk. */
  hunks: string;
  cut: boolean;
  /** Why there are no hunks. A very large file counts as binary. */
  withheld: "binary" | "secret" | null;
}

export type GitAction = { kind: "commit"; paths: string[]; message: string } | { kind: "push" };

/** One whose end has not been recorded yet. */
export interface PendingGitAction {
  id: string;
  conversationId: string;
  kind: GitAction["kind"];
  by: string;
}

export interface GitOutcome {
  /** `null` when contact with the outpost was lost. */
  ok: boolean | null;
  summary: string;
  /** What git and its hooks printed. */
  output: string;
}

export type GitState = GitStatus & { running: GitAction["kind"] | null };

interface InWorkspace {
  workspaceRoot: string;
}

export interface GitRequests {
  /** `null` outside a repository. */
  gitStatus: { params: InWorkspace; reply: GitState | null };
  gitDiff: { params: InWorkspace & { path: string; from?: string; showSecrets: boolean }; reply: GitDiff };
  /** What a model needs to write a commit message for these files. */
  gitDigest: { params: InWorkspace & { paths: string[] }; reply: string };
  /** Hooks can outlast a request, so this only starts the action. */
  gitStart: { params: InWorkspace & { id: string; action: GitAction }; reply: null };
  /** `null` if the action is still running after a while. */
  gitWait: { params: { id: string }; reply: GitOutcome | null };
  gitStop: { params: InWorkspace; reply: null };
}
