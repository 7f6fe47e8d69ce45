import { AnimaError, hasCode } from "../../domain/errors.ts";
import { LOSS_KINDS, type LossKind, type WorktreeLosses, worktreeRemoved } from "../../domain/outpost/worktrees.ts";
import { visibleText } from "../../domain/visible-text.ts";
import { operation } from "./connection.ts";
import type { Done, In } from "./operations.ts";
import type { CommandContext, CommandOutcome, Open } from "./slash-commands.ts";

export const WORKTREE_LOSSES = operation<{ worktreeLosses: WorktreeLosses }, In>(
  `query ($conversationId: ID!) {
    worktreeLosses(conversationId: $conversationId) {
      ${LOSS_KINDS.map((kind) => `${kind} { count items }`).join(" ")} confirmation
    }
  }`,
);

export const REMOVE_WORKTREE = operation<Done, In & { confirmation: string | null }>(
  `mutation ($conversationId: ID!, $confirmation: String) {
    removeWorktree(conversationId: $conversationId, confirmation: $confirmation) { headPos }
  }`,
);

const HEADINGS: Record<LossKind, [english: string, chinese: string]> = {
  uncommitted: ["Uncommitted changes", "未提交的修改"],
  untracked: ["Untracked files", "未跟踪的文件"],
  ignored: ["Ignored files", "被忽略的文件"],
  commits: ["Unmerged commits", "未合并的提交"],
};

/** The kinds that have something, one line an item, whatever a file is called. */
export const lossSections = (losses: WorktreeLosses, t: CommandContext["t"]) =>
  LOSS_KINDS.filter((kind) => losses[kind].count > 0).map((kind) => {
    const { count, items } = losses[kind];
    const more = count - items.length;
    const lines = items.map((item) => visibleText(item).replaceAll("\n", "<U+000A>"));
    if (more > 0) lines.push(t(`… and ${more} more`, `… 还有 ${more} 项`));
    return { heading: `${t(...HEADINGS[kind])} (${count})`, lines };
  });

const notice = (...lines: string[]): CommandOutcome => ({ type: "notice", text: lines.join("\n") });

/** `/worktree`. Work is discarded only with the code that was printed under the list of it. */
export async function worktreeCommand(argument: string, open: Open): Promise<CommandOutcome> {
  const { habitat, conversationId, state, showWorktree, t } = open;
  const [matched, remove, confirmation = null] = /^(?:(remove)(?:\s+(\S+))?)?$/i.exec(argument) ?? [];
  const worktree = state.workspace?.worktree;
  if (matched === undefined) throw new AnimaError("BAD_INPUT", `${t("Usage: ", "用法：")}/worktree [remove]`);
  if (!worktree) {
    throw new AnimaError("BAD_INPUT", t("This conversation does not work in a worktree.", "此对话不在工作树中。"));
  }
  if (worktree.removed) throw new AnimaError("CONFLICT", worktreeRemoved(worktree));
  if (showWorktree) {
    showWorktree();
    return { type: "done" };
  }
  const look = async () => (await habitat.request(WORKTREE_LOSSES, { conversationId })).worktreeLosses;
  let losses = await look();
  if (remove && (losses.confirmation === null || losses.confirmation === confirmation)) {
    try {
      await habitat.request(REMOVE_WORKTREE, { conversationId, confirmation });
      return { type: "done" };
    } catch (error) {
      if (!hasCode(error, "CONFLICT")) throw error;
      const before = losses.confirmation;
      losses = await look();
      if (losses.confirmation === before) throw error;
    }
  }
  const where = visibleText(`${t("Branch", "分支")} ${worktree.branch}\n${worktree.path}`);
  if (losses.confirmation === null) {
    return notice(where, t("Nothing here would be lost by /worktree remove.", "/worktree remove 不会丢失任何内容。"));
  }
  const command = `/worktree remove ${losses.confirmation}`;
  return notice(
    ...(confirmation
      ? [t("That code is not for the present list. Nothing was removed.", "确认码与当前列表不符，未删除任何内容。")]
      : []),
    where,
    ...lossSections(losses, t).flatMap(({ heading, lines }) => [heading, ...lines.map((line) => `  ${line}`)]),
    t("To discard all this with the worktree and its branch, enter", "如要连同工作树及其分支一起丢弃以上内容，请输入"),
    command,
  );
}
