import { GitCommitHorizontal, Sparkles } from "lucide-react";
import type { KeyboardEvent } from "react";
import { SUGGEST_COMMIT_MESSAGE } from "../../client/api/git.ts";
import type { GitFile } from "../../domain/git/types.ts";
import { clip } from "../../domain/text.ts";
import { visibleText } from "../../domain/visible-text.ts";
import { useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useStore } from "../app/store.ts";
import { useConversation } from "../conversation/context.ts";
import { Button, isComposing, Problem, Spinner } from "../ui/controls.tsx";
import { useAction } from "../ui/use-action.ts";
import { useReview } from "./review.ts";
import type { Ship } from "./use-ship.ts";

function Caution({ files, children }: { files: GitFile[]; children: string }) {
  if (files.length === 0) return null;
  return <p className="git-caution">{children + visibleText(clip(files.map(({ path }) => path).join(", "), 120))}</p>;
}

export function CommitBox({ picked, ship, blocked }: { picked: GitFile[]; ship: Ship; blocked: boolean }) {
  const { id: conversationId } = useConversation();
  const review = useReview();
  const message = useStore(review.message);
  const mutate = useMutate();
  const paths = () => picked.map(({ path }) => path);
  const suggest = useAction(async () => {
    const { suggestCommitMessage } = await mutate(SUGGEST_COMMIT_MESSAGE, { conversationId, paths: paths() });
    // What the user has typed meanwhile stays.
    if (review.message.get() === message) review.message.set(suggestCommitMessage);
  });
  const count = picked.length;
  const ready = count > 0 && message.trim() !== "" && !ship.running && !blocked;

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || isComposing(event)) return;
    event.preventDefault();
    if (ready) void ship.commit(paths());
  }

  return (
    <div className="git-box">
      <Caution files={picked.filter(({ secret }) => secret)}>{t("May hold secrets: ", "可能包含机密：")}</Caution>
      <Caution files={picked.filter(({ staged, unstaged }) => staged && unstaged)}>
        {t("Partly staged, and committed whole: ", "仅部分暂存，但将整体提交：")}
      </Caution>
      <textarea
        className="input"
        rows={2}
        aria-label={t("Commit message", "提交信息")}
        placeholder={t("Commit message (Ctrl+Enter commits)", "提交信息（Ctrl+Enter 提交）")}
        value={message}
        onChange={(event) => review.message.set(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <Problem error={suggest.error} />
      <div className="row">
        <Button
          look="quiet"
          icon={suggest.busy ? undefined : Sparkles}
          title={t("Ask the model, which sees the picked files' diffs", "让模型根据所选文件的差异生成")}
          disabled={count === 0 || suggest.busy}
          onClick={() => suggest.run()}
        >
          {suggest.busy && <Spinner />}
          {t("Suggest", "生成信息")}
        </Button>
        <span className="grow" />
        <Button look="primary" icon={GitCommitHorizontal} disabled={!ready} onClick={() => ship.commit(paths())}>
          {count ? t(`Commit ${count} ${count === 1 ? "file" : "files"}`, `提交 ${count} 个文件`) : t("Commit", "提交")}
        </Button>
      </div>
    </div>
  );
}
