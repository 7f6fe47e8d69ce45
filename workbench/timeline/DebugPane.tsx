import "./timeline.css";
import { ArrowLeft, Bug, ChevronDown, ChevronUp } from "lucide-react";
import { useMemo, useState } from "react";
import { formatTokens } from "../../domain/transcript/plain-text.ts";
import { t } from "../app/i18n.ts";
import { useStore } from "../app/store.ts";
import { useConversation } from "../conversation/context.ts";
import { useHistory } from "../conversation/history.ts";
import { Button, Empty, Failed, IconButton, Loading } from "../ui/controls.tsx";
import { measuresOf, StepDetail } from "./StepDetail.tsx";
import { type Step, stepsOf } from "./steps.ts";

const PAGE = 50;
const nameOf = ({ number }: Step) => t(`Step ${number}`, `第 ${number} 步`);

function StepRow({ step, focus, onSelect }: { step: Step; focus: boolean; onSelect(): void }) {
  const { usage, outcome, firstToken, duration, cached, cost } = measuresOf(step);
  const [input, output] = [usage?.input ?? 0, usage?.output ?? 0].map(formatTokens);
  const measures = [
    step.end && duration,
    step.firstToken && t(`first token ${firstToken}`, `首个 token ${firstToken}`),
    usage && (usage.estimated ? "≈" : "") + t(`${input} in, ${output} out`, `输入 ${input}，输出 ${output}`),
    usage?.input && t(`${cached} cached`, `缓存 ${cached}`),
    typeof usage?.cost === "number" && cost,
  ];
  return (
    // biome-ignore lint/a11y/noAutofocus: the focus returns to the step that was open
    <button type="button" className="option debug-step" autoFocus={focus} onClick={onSelect}>
      <span className="row">
        {nameOf(step)} <span className="grow clip faint">{step.request.data.model}</span>{" "}
        <span className={step.end?.type === "ModelAbandoned" ? "abandoned" : "faint"}>{outcome}</span>
      </span>{" "}
      <span className="faint">{measures.filter(Boolean).join(" · ")}</span>
    </button>
  );
}

export function DebugPane() {
  const history = useHistory();
  const events = useStore(useConversation().moment)?.events ?? history.events;
  const steps = useMemo(() => stepsOf(events ?? []), [events]);
  const [{ number, open }, setChoice] = useState({ number: 0, open: false });
  const [count, setCount] = useState(PAGE);
  if (!events) return history.error ? <Failed error={history.error} /> : <Loading />;
  if (steps.length === 0) {
    return (
      <Empty icon={Bug} title={t("No model requests yet", "还没有模型请求")}>
        {t("Each step's request, response and timing will be here.", "每一步的请求、响应和耗时会显示在这里。")}
      </Empty>
    );
  }
  const select = (chosen: number) => setChoice({ number: chosen, open: true });
  const step = open && steps[number - 1];
  if (step) {
    return (
      <div className="debug">
        <div className="bar">
          <IconButton
            autoFocus
            icon={ArrowLeft}
            label={t("All steps", "所有步骤")}
            onClick={() => setChoice({ number, open: false })}
          />
          {nameOf(step)} <span className="grow clip faint">{step.request.data.model}</span>
          <IconButton
            icon={ChevronUp}
            label={t("Next step", "下一步")}
            disabled={number === steps.length}
            onClick={() => select(number + 1)}
          />
          <IconButton
            icon={ChevronDown}
            label={t("Previous step", "上一步")}
            disabled={number === 1}
            onClick={() => select(number - 1)}
          />
        </div>
        <div className="debug-scroll" key={number}>
          <StepDetail step={step} events={events} />
        </div>
      </div>
    );
  }
  return (
    <div className="debug">
      <div className="debug-scroll">
        {steps
          .slice(-count)
          .reverse()
          .map((row) => (
            <StepRow
              key={row.number}
              step={row}
              focus={!open && row.number === number}
              onSelect={() => select(row.number)}
            />
          ))}
        {steps.length > count && (
          <Button look="quiet" onClick={() => setCount(count + PAGE)}>
            {t("Show earlier steps", "显示更早的步骤")}
          </Button>
        )}
      </div>
    </div>
  );
}
