import { ChevronRight, Circle, CircleCheck, CircleDot, Clock, Play, RotateCw, X } from "lucide-react";
import { useEffect, useState } from "react";
import { RETRY_TURN, UNQUEUE } from "../../client/api/composing.ts";
import { CONFIGURE } from "../../client/api/operations.ts";
import { useHabitat, useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useStore } from "../app/store.ts";
import { useConversation, useLive } from "../conversation/context.ts";
import { Button, IconButton, Spinner } from "../ui/controls.tsx";
import { useAction } from "../ui/use-action.ts";
import type { Draft } from "./draft.ts";

const STEP = {
  pending: <Circle role="img" aria-label={t("To do", "待办")} />,
  in_progress: <CircleDot role="img" aria-label={t("In progress", "进行中")} />,
  completed: <CircleCheck role="img" aria-label={t("Done", "已完成")} />,
};

function Plan() {
  const todos = useLive(({ state }) => state.todos);
  if (todos.length === 0) return null;
  const open = todos.filter(({ status }) => status !== "completed");
  const current = open.find(({ status }) => status === "in_progress") ?? open[0];
  return (
    <details className="composer-plan">
      <summary className="row">
        <ChevronRight />
        <strong>{`${t("Plan", "计划")} ${todos.length - open.length}/${todos.length}`}</strong>
        <span className="clip faint">{current?.content}</span>
      </summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long plan scrolls, by keyboard too */}
      <ol tabIndex={0}>
        {[...todos.entries()].map(([index, { content, status }]) => (
          <li key={index} data-status={status}>
            {STEP[status]}
            {content}
          </li>
        ))}
      </ol>
    </details>
  );
}

const summary = ({ text, images }: { text: string; images?: unknown[] }) =>
  `${images?.length ? t(`[Images: ${images.length}] `, `[${images.length} 张图片] `) : ""}${text.slice(0, 300)}`;

function Waiting({ draft }: { draft: Draft }) {
  const { id: conversationId } = useConversation();
  const mutate = useMutate();
  const queue = useLive(({ state }) => state.queue);
  const outbox = useStore(draft.outbox);
  if (queue.length + outbox.length === 0) return null;
  return (
    <ul className="composer-waiting" aria-label={t("Waiting to be sent", "等待发送")}>
      {queue.map((message) => (
        <li key={message.requestId} className="row">
          <Clock />
          <span className="clip grow">{summary(message)}</span>
          <span className="faint">{t("Queued", "已排队")}</span>
          <IconButton
            icon={X}
            label={t("Remove from the queue", "移出队列")}
            onClick={() => mutate(UNQUEUE, { conversationId, requestId: message.requestId }).catch(draft.problem.set)}
          />
        </li>
      ))}
      {outbox.map((message) => (
        <li key={`out-${message.requestId}`} className="row composer-sending">
          <Spinner />
          <span className="clip grow">{summary(message)}</span>
          <span className="faint">{t("Sending", "发送中")}</span>
        </li>
      ))}
    </ul>
  );
}

/** The likely next step once a turn is over: to carry out its plan, or to go on after a failure. */
function NextStep({ draft }: { draft: Draft }) {
  const { id: conversationId, live } = useConversation();
  const habitat = useHabitat();
  // An answer from before the switch to plan mode is no plan.
  const [switchedAt, setSwitchedAt] = useState(0);
  useEffect(
    () =>
      live.subscribe((events) => {
        const switched = events.findLast((event) => event.type === "SettingsChanged" && event.data.mode);
        if (switched) setSwitchedAt(switched.pos);
      }),
    [live],
  );
  const step = useLive(({ state, items }) => {
    const last = state.turn ? undefined : items.at(-1);
    if (last?.role === "notice" && last.level === "error") return "retry";
    return state.mode === "plan" && last?.role === "assistant" && last.rev > switchedAt ? "plan" : undefined;
  });
  const carryOut = async () => {
    await habitat.request(CONFIGURE, { conversationId, mode: "ASK" });
    draft.post(habitat, { text: t("Carry out the plan.", "请执行该计划。"), images: [], queue: false });
  };
  const { run, busy } = useAction(() =>
    (step === "plan" ? carryOut() : habitat.request(RETRY_TURN, { conversationId })).catch(draft.problem.set),
  );
  if (!step) return null;
  const [icon, action, note] =
    step === "plan"
      ? [
          Play,
          t("Carry out the plan", "执行计划"),
          t("Reply to change the plan, or go on in Ask mode.", "回复以修改计划，或在询问模式下继续。"),
        ]
      : [RotateCw, t("Retry", "重试"), t("The turn did not finish.", "本轮未完成。")];
  return (
    <div className="composer-next row">
      <span className="grow faint">{note}</span>
      <Button look={step === "plan" ? "primary" : undefined} icon={icon} disabled={busy} onClick={() => run()}>
        {action}
      </Button>
    </div>
  );
}

/** What sits on top of the box in a conversation. */
export const Tray = ({ draft }: { draft: Draft }) => (
  <div className="composer-tray">
    <Plan />
    <Waiting draft={draft} />
    <NextStep draft={draft} />
  </div>
);
