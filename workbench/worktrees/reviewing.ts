import { store } from "../app/store.ts";

/** Whether the open conversation's worktree dialog shows. */
export const reviewingWorktree = store(false);
