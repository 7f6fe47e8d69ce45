import { memo } from "react";
import type { RecordedEvent } from "../../domain/conversation/events.ts";

/** Marks that would overlap are drawn once. */
const PLACES = 200;

function markOf(event: RecordedEvent): "message" | "edit" | "failure" | undefined {
  switch (event.type) {
    case "MessageSent":
      return "message";
    case "ToolCallCompleted":
      if (!event.data.ok) return "failure";
      return event.data.edits?.length ? "edit" : undefined;
    case "EditsReverted":
    case "EditsRestored":
      return "edit";
    case "GitActionEnded":
      return event.data.ok ? "edit" : "failure";
    case "ModelAbandoned":
      return event.data.kept ? undefined : "failure";
    case "TurnEnded":
      return event.data.outcome === "failed" ? "failure" : undefined;
    default:
      return undefined;
  }
}

export const Marks = memo(({ events }: { events: readonly RecordedEvent[] }) => {
  const places = { message: new Set<number>(), edit: new Set<number>(), failure: new Set<number>() };
  for (const event of events) {
    const mark = markOf(event);
    if (mark) places[mark].add(Math.round(((event.pos - 1) / Math.max(1, events.length - 1)) * PLACES));
  }
  return (
    <div className="timeline-marks" aria-hidden>
      {Object.entries(places).flatMap(([mark, taken]) =>
        [...taken].map((place) => (
          <i key={mark + place} className={`timeline-mark ${mark}`} style={{ left: `${(place / PLACES) * 100}%` }} />
        )),
      )}
    </div>
  );
});
