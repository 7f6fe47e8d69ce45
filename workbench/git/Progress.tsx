import { X } from "lucide-react";
import { t } from "../app/i18n.ts";
import { useStore } from "../app/store.ts";
import { noticeInChinese } from "../thread/notice-text.ts";
import { Button, IconButton, Spinner } from "../ui/controls.tsx";
import { useReview } from "./review.ts";
import type { Ship } from "./use-ship.ts";

/** The commit or push that is running, or how the last one ended, in git's own words. */
export function Progress({ ship }: { ship: Ship }) {
  const review = useReview();
  const outcome = useStore(review.outcome);
  if (ship.running) {
    return (
      <div className="git-box">
        <div className="row" role="status">
          <Spinner />
          <span className="grow">
            {ship.running === "push" ? t("Pushing…", "正在推送…") : t("Committing…", "正在提交…")}
          </span>
          <Button look="quiet" onClick={ship.stop}>
            {t("Stop", "停止")}
          </Button>
        </div>
      </div>
    );
  }
  if (!outcome) return null;
  const { ok, summary, output } = outcome;
  return (
    <div className="git-box" role={ok ? "status" : "alert"}>
      <div className="row">
        <span className={`grow git-outcome ${ok ? "good" : "bad"}`}>{t(summary, noticeInChinese(summary))}</span>
        <IconButton icon={X} label={t("Dismiss", "关闭")} onClick={() => review.outcome.set(null)} />
      </div>
      {output && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        <div className={`context-log git-output ${ok ? "brief" : ""}`} tabIndex={0}>
          <pre>{output}</pre>
        </div>
      )}
    </div>
  );
}
