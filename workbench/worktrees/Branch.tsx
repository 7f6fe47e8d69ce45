import "./branch.css";
import { GitBranch } from "lucide-react";
import { lazy, Suspense, useEffect } from "react";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { useStore } from "../app/store.ts";
import { useLive } from "../conversation/context.ts";
import { reviewingWorktree } from "./reviewing.ts";

const RemoveWorktree = lazy(async () => ({ default: (await import("./RemoveWorktree.tsx")).RemoveWorktree }));
const close = () => reviewingWorktree.set(false);

/** A worktree's branch, in the conversation's bar. It opens the list of what is only there. */
export function Branch() {
  const worktree = useLive(({ state }) => state.workspace?.worktree);
  const delegated = useLive(({ state }) => state.parent !== undefined);
  const { readOnly } = useLists();
  const reviewing = useStore(reviewingWorktree);
  useEffect(() => close, []);
  if (!worktree) return null;
  const label = (
    <>
      <GitBranch />
      <span className="clip">{`${worktree.branch}${worktree.removed ? t(" · removed", " · 已删除") : ""}`}</span>
    </>
  );
  return (
    <>
      {worktree.removed || readOnly || delegated ? (
        <span className="place row">{label}</span>
      ) : (
        <button
          type="button"
          className="place row branch"
          title={t("Review or remove this worktree", "查看或删除此工作树")}
          onClick={() => reviewingWorktree.set(true)}
        >
          {label}
        </button>
      )}
      <Suspense>{reviewing && <RemoveWorktree worktree={worktree} onClose={close} />}</Suspense>
    </>
  );
}
