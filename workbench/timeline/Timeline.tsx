import "./timeline.css";
import { Braces, ChevronFirst, ChevronLast, ChevronLeft, ChevronRight, GitFork, Pause, Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { FORK } from "../../client/api/operations.ts";
import { SPEEDS } from "../../client/api/player.ts";
import type { RecordedEvent } from "../../domain/conversation/events.ts";
import { useMutate } from "../app/habitat.tsx";
import { language, t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { useConversation } from "../conversation/context.ts";
import { useHistory } from "../conversation/history.ts";
import { Button, IconButton, Problem, Spinner } from "../ui/controls.tsx";
import { useAction } from "../ui/use-action.ts";
import { LongText } from "./LongText.tsx";
import { Marks } from "./Marks.tsx";
import { pretty } from "./request-outline.ts";
import { useKeys, usePlayer } from "./use-player.ts";

const clock = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "medium" });
const takeFocus = (element: HTMLElement | null) => element?.focus();

function CurrentEvent({ event, total }: { event: RecordedEvent; total: number }) {
  const [open, setOpen] = useState(false);
  const name = t("The event as JSON", "事件 JSON");
  return (
    <>
      <div className="timeline-event row">
        <strong>{event.type}</strong>
        <span className="grow clip faint">
          {event.actor} · <time dateTime={event.at}>{clock.format(new Date(event.at))}</time>
        </span>
        <span className="faint">{`${event.pos} / ${total}`}</span>
        <IconButton icon={Braces} label={name} aria-pressed={open} onClick={() => setOpen(!open)} />
      </div>
      {open && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        <section className="timeline-json" aria-label={name} tabIndex={0}>
          <LongText key={event.pos} text={pretty(event)} />
        </section>
      )}
    </>
  );
}

function Controls({ events, back }: { events: readonly RecordedEvent[]; back: ReactNode }) {
  const { player, pos, playing, speed } = usePlayer(events);
  const { id: conversationId } = useConversation();
  const { readOnly } = useLists();
  const [, navigate] = useLocation();
  const mutate = useMutate();
  const fork = useAction(async () => {
    player.pause();
    navigate(`/c/${(await mutate(FORK, { conversationId, pos })).forkConversation.id}`);
  });
  const keys = {
    "Shift+ArrowLeft": () => player.stepTurn(-1),
    ArrowLeft: () => player.step(-1),
    " ": () => player.toggle(),
    ArrowRight: () => player.step(1),
    "Shift+ArrowRight": () => player.stepTurn(1),
  };
  useKeys(keys);
  const event = events[pos - 1];
  if (!event) return null;
  return (
    <>
      <CurrentEvent event={event} total={events.length} />
      <Marks events={events} />
      <input
        ref={takeFocus}
        type="range"
        className="timeline-slider"
        aria-label={t("Position", "位置")}
        aria-valuetext={`${pos} / ${events.length}, ${event.type}`}
        min={1}
        max={events.length}
        value={pos}
        onChange={({ target }) => player.step(target.valueAsNumber - player.playback.pos)}
      />
      <div className="timeline-controls row">
        <IconButton
          icon={ChevronFirst}
          label={t("Previous turn (Shift+←)", "上一轮 (Shift+←)")}
          onClick={keys["Shift+ArrowLeft"]}
        />
        <IconButton icon={ChevronLeft} label={t("Previous event (←)", "上一个事件 (←)")} onClick={keys.ArrowLeft} />
        <IconButton
          icon={playing ? Pause : Play}
          label={playing ? t("Pause (Space)", "暂停 (空格)") : t("Play (Space)", "播放 (空格)")}
          onClick={keys[" "]}
        />
        <IconButton icon={ChevronRight} label={t("Next event (→)", "下一个事件 (→)")} onClick={keys.ArrowRight} />
        <IconButton
          icon={ChevronLast}
          label={t("Next turn (Shift+→)", "下一轮 (Shift+→)")}
          onClick={keys["Shift+ArrowRight"]}
        />
        <select
          aria-label={t("Speed", "速度")}
          value={speed}
          onChange={({ target }) => player.setSpeed(Number(target.value))}
        >
          {SPEEDS.map((times) => (
            <option key={times} value={times}>{`${times}×`}</option>
          ))}
        </select>
        <span className="timeline-legend row" aria-hidden>
          <i className="timeline-mark message" /> {t("Message", "消息")}
          <i className="timeline-mark edit" /> {t("Edit", "编辑")}
          <i className="timeline-mark failure" /> {t("Failure", "失败")}
        </span>
        <span className="timeline-actions row">
          {!readOnly && (
            <Button look="quiet" icon={GitFork} disabled={fork.busy} onClick={() => fork.run()}>
              {t("Fork from here", "从此处分叉")}
            </Button>
          )}
          {back}
        </span>
      </div>
      <Problem error={fork.error} />
    </>
  );
}

export function Timeline({ onClose }: { onClose(): void }) {
  const { events, error } = useHistory();
  useKeys({ Escape: onClose });
  const back = (
    <Button title="Esc" onClick={onClose}>
      {t("Back to the present", "回到当前")}
    </Button>
  );
  return (
    <section className="timeline" aria-label={t("Timeline", "时间线")}>
      <div className="timeline-card">
        {events ? (
          <Controls events={events} back={back} />
        ) : (
          <div className="row">
            {!error && <Spinner />}
            <span className="grow faint">{!error && t("Reading the history…", "正在读取历史…")}</span>
            {back}
          </div>
        )}
        <Problem error={error} />
      </div>
    </section>
  );
}
