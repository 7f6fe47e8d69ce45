import "./worktrees.css";
import { useCallback, useEffect, useState } from "react";
import { lossSections, REMOVE_WORKTREE, WORKTREE_LOSSES } from "../../client/api/worktrees.ts";
import type { Worktree, WorktreeLosses } from "../../domain/outpost/worktrees.ts";
import { useHabitat } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useConversation } from "../conversation/context.ts";
import { Failed, Loading } from "../ui/controls.tsx";
import { Confirm } from "../ui/Dialog.tsx";

function Losses({ losses }: { losses: WorktreeLosses }) {
  if (!losses.confirmation) {
    return <p>{t("Nothing would be lost: it has no work of its own.", "其中没有独有的工作，不会丢失任何内容。")}</p>;
  }
  return (
    <>
      <p>{t("Removing it and its branch discards this for good:", "删除工作树及其分支将永久丢弃以下内容：")}</p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long list scrolls by keyboard */}
      <section className="worktree-losses" aria-label={t("What would be lost", "将丢失的内容")} tabIndex={0}>
        {lossSections(losses, t).map(({ heading, lines }) => (
          <div key={heading}>
            <h3>{heading}</h3>
            <pre className="mono">{lines.join("\n")}</pre>
          </div>
        ))}
      </section>
    </>
  );
}

export function RemoveWorktree({ worktree, onClose }: { worktree: Worktree; onClose(): void }) {
  const habitat = useHabitat();
  const { id: conversationId } = useConversation();
  const [{ losses, error }, setFound] = useState<{ losses?: WorktreeLosses; error?: unknown }>({});
  // Not a live query: the list must not change under a user who is about to confirm it.
  const look = useCallback(
    () =>
      habitat.request(WORKTREE_LOSSES, { conversationId }).then(
        ({ worktreeLosses }) => setFound({ losses: worktreeLosses }),
        (failure) => setFound({ error: failure }),
      ),
    [habitat, conversationId],
  );
  useEffect(() => void look(), [look]);
  const confirmation = losses?.confirmation ?? null;
  const remove = () =>
    habitat.request(REMOVE_WORKTREE, { conversationId, confirmation }).catch(async (refusal) => {
      await look();
      throw refusal;
    });
  return (
    <Confirm
      title={t(`Worktree ${worktree.branch}`, `工作树 ${worktree.branch}`)}
      action={confirmation ? t("Discard and remove", "丢弃并删除") : t("Remove worktree", "删除工作树")}
      danger={confirmation !== null}
      disabled={!losses}
      onConfirm={remove}
      onClose={onClose}
    >
      <dl className="worktree-facts">
        <dt>{t("Folder", "文件夹")}</dt>
        <dd className="mono">{worktree.path}</dd>
        <dt>{t("Made from", "来源")}</dt>
        <dd className="mono">{worktree.checkout}</dd>
      </dl>
      {losses ? <Losses losses={losses} /> : error ? <Failed error={error} retry={look} /> : <Loading />}
      <p className="faint">
        {t("Its shells and background commands end with it.", "其中的 Shell 和后台命令也会随之结束。")}
      </p>
    </Confirm>
  );
}
