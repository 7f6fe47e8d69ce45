import { Unplug } from "lucide-react";
import { type ConversationState, statusOf } from "../../domain/conversation/state.ts";
import { t } from "../app/i18n.ts";
import { useShown } from "../conversation/context.ts";
import { Spinner } from "../ui/controls.tsx";

function activityOf(state: ConversationState): string {
  const host = state.workspace?.hostname ?? "";
  const status = statusOf(state);
  if (state.turn?.cancelling) return t("Stopping", "正在停止");
  if (status === "AWAITING_OUTPOST") return t(`Waiting for ${host} to come back`, `正在等待 ${host} 重新上线`);
  if (status !== "RUNNING") return "";
  return state.turn?.compaction ? t("Compacting the history", "正在压缩历史") : t("Working", "工作中");
}

export function Activity() {
  const text = useShown(({ state }) => activityOf(state));
  const away = useShown(({ state }) => statusOf(state) === "AWAITING_OUTPOST");
  return (
    <div className="thread-row thread-activity" role="status">
      {text && (
        <span className={`thread-notice ${away ? "warning" : ""}`}>
          {away ? <Unplug /> : <Spinner />}
          {text}
        </span>
      )}
    </div>
  );
}
