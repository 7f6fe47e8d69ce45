import type { RecordedEvent } from "../../domain/conversation/events.ts";
import { clip } from "../../domain/text.ts";
import { callSubject, formatCost } from "../../domain/transcript/plain-text.ts";
import { formatDuration } from "../../domain/transcript/replay.ts";
import { language, t } from "../app/i18n.ts";
import { Fold } from "./Fold.tsx";
import { LongText } from "./LongText.tsx";
import { Request } from "./Request.tsx";
import { pretty } from "./request-outline.ts";
import { responseOf, type Step } from "./steps.ts";

/** A step's measures as text; one that is not known is a dash. */
export function measuresOf({ request, firstToken, end }: Step) {
  const until = (event?: RecordedEvent) =>
    event ? formatDuration(Math.max(0, Date.parse(event.at) - Date.parse(request.at))) : "–";
  const usage = end?.type === "ModelResponded" ? end.data.usage : undefined;
  let outcome = t("running", "进行中");
  if (end?.type === "ModelResponded") outcome = end.data.finish;
  else if (end) outcome = end.data.kept ? t("stopped", "已停止") : t("abandoned", "已放弃");
  return {
    usage,
    outcome,
    firstToken: until(firstToken),
    duration: until(end),
    cached: usage?.input ? `${Math.round((usage.cacheRead / usage.input) * 100)}%` : "–",
    cost: usage && usage.cost !== null ? formatCost(usage.cost) : "–",
  };
}

export function StepDetail({ step, events }: { step: Step; events: readonly RecordedEvent[] }) {
  const { usage, outcome, firstToken, duration, cost } = measuresOf(step);
  const { text, reasoning, calls } = responseOf(events, step);
  const count = (tokens?: number) => (usage?.estimated ? "≈" : "") + (tokens?.toLocaleString(language) ?? "–");
  const facts = [
    [t("First token", "首个 token"), firstToken],
    [t("Duration", "耗时"), duration],
    [t("Finish", "结束原因"), outcome],
    [t("Cost", "费用"), cost],
    [t("Input", "输入"), count(usage?.input)],
    [t("Output", "输出"), count(usage?.output)],
    [t("Cache read", "缓存读取"), count(usage?.cacheRead)],
    [t("Cache write", "缓存写入"), count(usage?.cacheWrite)],
  ];
  return (
    <>
      <dl className="debug-facts">
        {facts.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <h3>{t("Response", "响应")}</h3>
      {step.end?.type === "ModelAbandoned" && <p className="problem">{step.end.data.reason}</p>}
      {reasoning && (
        <Fold title={t("Reasoning", "推理")} note={clip(reasoning, 120)}>
          {() => <LongText text={reasoning} />}
        </Fold>
      )}
      {text && (
        <Fold title={t("Text", "文本")} startOpen>
          {() => <LongText text={text} />}
        </Fold>
      )}
      {calls.map(({ pos, data }) => (
        <Fold key={pos} title={data.name} note={clip(callSubject(data.args), 120)}>
          {() => <LongText text={pretty(data)} />}
        </Fold>
      ))}
      <h3>{t("Request", "请求")}</h3>
      <Request pos={step.request.pos} />
    </>
  );
}
