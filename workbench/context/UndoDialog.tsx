import { UNDO_PREVIEW } from "../../client/api/changes.ts";
import { UNDO_TURN } from "../../client/api/operations.ts";
import { clip, plainText } from "../../domain/text.ts";
import { useApi, useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useConversation } from "../conversation/context.ts";
import { Loading, Problem } from "../ui/controls.tsx";
import { Confirm } from "../ui/Dialog.tsx";

const ACTIONS = {
  CHANGE: t("Restore", "还原"),
  CREATE: t("Bring back", "恢复"),
  DELETE: t("Delete", "删除"),
  MOVE: t("Move", "移动"),
};

export function UndoDialog({ onClose }: { onClose(): void }) {
  const { id: conversationId } = useConversation();
  const mutate = useMutate();
  const { data, error } = useApi(UNDO_PREVIEW, { conversationId });
  const { files = [], conflicts = [], commands = [], text } = data?.undoPreview ?? {};
  const steps = files.map(({ action, path, to }) => `${ACTIONS[action]} ${path}${to ? ` → ${to}` : ""}`);
  const blocked = t(
    "These files have changed since, or another agent is editing them, so nothing can be undone:",
    "以下文件之后被修改过，或正被另一个 Agent 编辑，因此无法撤销：",
  );
  return (
    <Confirm
      title={t("Undo this turn's edits?", "撤销这一轮的编辑？")}
      action={t("Undo", "撤销")}
      disabled={!data || text === null || conflicts.length > 0}
      onConfirm={() => mutate(UNDO_TURN, { conversationId })}
      onClose={onClose}
    >
      {!data && (error ? <Problem error={error} /> : <Loading />)}
      {data && <p className="clip faint">{text ?? t("There is nothing to undo.", "没有可撤销的内容。")}</p>}
      {steps.length > 0 && <pre className="context-plan">{plainText(steps.join("\n"))}</pre>}
      {conflicts.length > 0 && <Problem error={plainText([blocked, ...conflicts].join("\n"))} />}
      {commands.length > 0 && (
        <>
          <p>{t("What these commands did is not undone:", "以下命令造成的影响不会被撤销：")}</p>
          <pre className="context-plan">{plainText(commands.map((line) => `$ ${clip(line, 300)}`).join("\n"))}</pre>
        </>
      )}
    </Confirm>
  );
}
