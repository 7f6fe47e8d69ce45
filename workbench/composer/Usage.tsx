import { formatCost, formatTokens, formatUsage } from "../../domain/transcript/plain-text.ts";
import { t } from "../app/i18n.ts";
import { useLive } from "../conversation/context.ts";

export function Usage({ onCap }: { onCap(): void }) {
  const usage = useLive(({ state }) => state.usage);
  const used = useLive(({ state }) => state.contextUsed);
  const room = useLive(({ state }) => state.target?.contextTokens);
  const cap = useLive(({ state }) => state.spendingCap);
  const tokens = usage.input + usage.output;
  const share = room ? Math.min(100, Math.round((100 * used) / room)) : undefined;
  const cost = usage.cost === null ? t("cost unknown", "费用未知") : formatCost(usage.cost);
  return (
    <>
      {used > 0 && (
        <span className="composer-context" title={room ? `${formatTokens(used)} / ${formatTokens(room)}` : undefined}>
          {share !== undefined && (
            <i
              style={{
                background: `conic-gradient(var(--${share < 80 ? "accent" : "warn"}) ${share}%, var(--line-strong) 0)`,
              }}
            />
          )}
          {`${share === undefined ? formatTokens(used) : `${share}%`} ${t("context", "上下文")}`}
        </span>
      )}
      {tokens > 0 && (
        <span
          title={formatUsage(usage)}
        >{`${usage.estimated ? "~" : ""}${formatTokens(tokens)} ${t("tokens", "token")}`}</span>
      )}
      {(tokens > 0 || cap) && (
        <button type="button" title={t("Set a spending cap", "设置花费上限")} onClick={onCap}>
          {cap ? `${cost} / ${formatCost(cap)} ${t("cap", "上限")}` : cost}
        </button>
      )}
    </>
  );
}
