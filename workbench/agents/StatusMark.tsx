import { CircleHelp, LoaderCircle, ShieldAlert, Unplug } from "lucide-react";
import type { Status } from "../../domain/conversation/state.ts";
import { t } from "../app/i18n.ts";

const MARKS = {
  RUNNING: { Icon: LoaderCircle, tone: "running spin", label: t("Running", "运行中") },
  AWAITING_APPROVAL: { Icon: ShieldAlert, tone: "waiting", label: t("Needs approval", "需要批准") },
  AWAITING_ANSWER: { Icon: CircleHelp, tone: "waiting", label: t("Has a question", "有问题要问") },
  AWAITING_OUTPOST: { Icon: Unplug, tone: "stalled", label: t("Outpost offline", "前哨离线") },
};

export function StatusMark({ status, offline, unread }: { status: Status; offline?: boolean; unread?: boolean }) {
  if (status === "IDLE" && !offline) {
    return unread ? (
      <span className="status-mark unread" role="img" aria-label={t("Unread", "未读")} />
    ) : (
      <span className="status-mark idle" />
    );
  }
  const { Icon, tone, label } = MARKS[status === "IDLE" ? "AWAITING_OUTPOST" : status];
  return (
    <span className={`status-mark ${status === "IDLE" ? "faint" : tone}`} role="img" aria-label={label} title={label}>
      <Icon />
    </span>
  );
}
