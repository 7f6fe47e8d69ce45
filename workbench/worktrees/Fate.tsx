import "./worktrees.css";
import { lossSections, WORKTREE_LOSSES } from "../../client/api/worktrees.ts";
import { useApi } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";

interface FateProps {
  conversationId: string;
  branch: string;
  folder: string;
  host: string | undefined;
}

/** What deleting a conversation does to its worktree. Afterwards nothing in Anima leads to one that stays. */
export function Fate({ conversationId, branch, folder, host }: FateProps) {
  const { data, error, fetching } = useApi(WORKTREE_LOSSES, { conversationId });
  const work = data && lossSections(data.worktreeLosses, t).map(({ heading }) => heading);
  function fate(): string {
    if (fetching || !(work || error)) {
      return t("Its worktree stays if it holds work.", "如果其工作树中还有工作，则会保留。");
    }
    if (error || !work)
      return t("Its worktree cannot be checked now, so it stays.", "目前无法检查其工作树，因此会保留。");
    if (work.length === 0) {
      return t(
        "Its worktree holds no work, and goes too unless another conversation uses it.",
        "其工作树中没有工作，也会被删除，除非有其他对话在使用。",
      );
    }
    return t(
      `Its worktree stays, because it holds work: ${work.join(", ")}. To discard that, enter /worktree first.`,
      `其工作树会保留，因为其中还有工作：${work.join("、")}。如要丢弃，请先输入 /worktree。`,
    );
  }
  return (
    <>
      <p role="status">{fate()}</p>
      <dl className="worktree-facts">
        <dt>{t("Folder", "文件夹")}</dt>
        <dd className="mono">{host ? `${host}:${folder}` : folder}</dd>
        <dt>{t("Branch", "分支")}</dt>
        <dd className="mono">{branch}</dd>
      </dl>
    </>
  );
}
