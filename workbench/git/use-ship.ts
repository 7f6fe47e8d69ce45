import { GIT_COMMIT, GIT_PUSH, GIT_STOP } from "../../client/api/git.ts";
import { LinkError } from "../../client/api/socket.ts";
import { messageOf } from "../../domain/errors.ts";
import type { GitAction, GitOutcome } from "../../domain/git/types.ts";
import { showError, useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useStore } from "../app/store.ts";
import { useConversation } from "../conversation/context.ts";
import { useReview } from "./review.ts";
import type { Git } from "./use-git.ts";

const refused = (error: unknown): GitOutcome =>
  error instanceof LinkError
    ? {
        ok: null,
        summary: t("The connection was lost. The thread will say how it ended.", "连接已断开，结果将显示在对话中。"),
        output: "",
      }
    : { ok: false, summary: messageOf(error), output: "" };

/** Commit and push, one at a time. A failed commit keeps its files and its message. */
export function useShip({ status, refresh }: Git) {
  const { id: conversationId } = useConversation();
  const review = useReview();
  const mutate = useMutate();

  async function run(kind: GitAction["kind"], send: () => Promise<GitOutcome>): Promise<void> {
    if (review.running.get()) return;
    review.running.set(kind);
    review.outcome.set(null);
    review.outcome.set(await send().catch(refused));
    review.running.set(null);
    refresh();
  }
  return {
    running: useStore(review.running) ?? status?.running,
    commit: (paths: string[]) =>
      run("commit", async () => {
        const message = review.message.get();
        const { gitCommit } = await mutate(GIT_COMMIT, { conversationId, paths, message });
        if (gitCommit.ok) {
          review.picked.set(new Set());
          if (review.message.get() === message) review.message.set("");
        }
        return gitCommit;
      }),
    push: () => run("push", async () => (await mutate(GIT_PUSH, { conversationId })).gitPush),
    stop: () => mutate(GIT_STOP, { conversationId }).then(refresh, showError),
  };
}

export type Ship = ReturnType<typeof useShip>;
