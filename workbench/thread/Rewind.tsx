import { useState } from "react";
import { REWIND, REWIND_PREVIEW } from "../../client/api/thread-operations.ts";
import type { UserItem } from "../../domain/transcript/items.ts";
import { useApi, useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useConversation, useLive } from "../conversation/context.ts";
import { Problem } from "../ui/controls.tsx";
import { Confirm } from "../ui/Dialog.tsx";
import { useRedraft } from "./use-redraft.ts";

const BOTH = { label: t("Conversation and files", "对话和文件"), conversation: true, files: true };
const TALK = { label: t("Conversation only", "仅对话"), conversation: true, files: false };
const FILES = { label: t("Files only", "仅文件"), conversation: false, files: true };
const ACTIONS = {
  CHANGE: t("Restore", "还原"),
  CREATE: t("Bring back", "恢复"),
  DELETE: t("Delete", "删除"),
  MOVE: t("Move", "移动"),
};

const Listed = ({ title, lines = [] }: { title: string; lines?: string[] }) =>
  lines.length > 0 && (
    <div>
      <p className="faint">{title}</p>
      <pre className="thread-listed">{lines.join("\n")}</pre>
    </div>
  );

export function Rewind({ item: { pos, text, images }, onClose }: { item: UserItem; onClose(): void }) {
  const { id: conversationId, compose } = useConversation();
  const mutate = useMutate();
  const redraft = useRedraft();
  const hasFiles = useLive(({ state }) => state.workspace !== null);
  const [scope, setScope] = useState(hasFiles ? BOTH : TALK);
  const { conversation, files } = scope;
  const { data, error, fetching } = useApi(REWIND_PREVIEW, { conversationId, pos, files });
  const preview = data?.rewindPreview;
  async function rewind() {
    await mutate(REWIND, { conversationId, pos, conversation, files });
    if (!conversation) return;
    compose.set({ text });
    redraft(conversationId, { images });
  }
  return (
    <Confirm
      title={t("Go back to before this message", "回到这条消息之前")}
      action={t("Rewind", "回退")}
      disabled={fetching || !preview || preview.conflicts.length > 0 || (!conversation && preview.files.length === 0)}
      onConfirm={rewind}
      onClose={onClose}
    >
      <p className="thread-quote clip">{text}</p>
      {hasFiles && (
        <div className="thread-choices" role="radiogroup" aria-label={t("What to restore", "还原范围")}>
          {[BOTH, TALK, FILES].map((choice) => (
            <label key={choice.label} className="row">
              <input type="radio" name="scope" checked={choice === scope} onChange={() => setScope(choice)} />
              {choice.label}
            </label>
          ))}
        </div>
      )}
      {files && preview?.files.length === 0 && <p className="faint">{t("No file changes.", "没有文件会改变。")}</p>}
      <Listed
        title={t("Files", "文件")}
        lines={preview?.files.map(({ action, path, to }) => `${ACTIONS[action]} ${path}${to ? ` → ${to}` : ""}`)}
      />
      <Listed
        title={t("What these commands did is not undone", "这些命令的效果不会被撤销")}
        lines={preview?.commands}
      />
      {preview && preview.conflicts.length > 0 && (
        <p className="problem" role="alert">
          {t("These files have changed since, so none can be restored: ", "这些文件此后已被修改，因此无法还原：")}
          {preview.conflicts.join(", ")}
          {t(". “Conversation only” still works.", "。仍可选择“仅对话”。")}
        </p>
      )}
      <Problem error={error} />
    </Confirm>
  );
}
