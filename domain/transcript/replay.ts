import type { RecordedEvent } from "../conversation/events.ts";
import { plainText } from "../text.ts";
import { foldEvent } from "./fold.ts";
import { type AssistantItem, type Item, isOpen } from "./items.ts";
import { formatUsage, toPlainText } from "./plain-text.ts";

/** A conversation may rest for days, which nobody wants to sit through. */
const LONGEST_PAUSE_MS = 10_000;

type Timed = { at: string };
const elapsed = (from: Timed, to: Timed): number => Math.max(0, Date.parse(to.at) - Date.parse(from.at));

/** How long to wait between two events, at `speed` times the recorded pace. */
export const pauseBetween = (previous: Timed, next: Timed, speed: number): number =>
  Math.min(LONGEST_PAUSE_MS, elapsed(previous, next) / speed);

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** Turns events into the lines that a transcript lacks: the timing, tokens and cost of each step and turn. */
export class StepLines {
  #turn: Timed | undefined;
  #steps = 0;
  #request: (Timed & { pos: number; model: string; firstToken?: Timed }) | undefined;

  lineFor(event: RecordedEvent): string | undefined {
    switch (event.type) {
      case "TurnStarted":
        this.#turn = event;
        this.#steps = 0;
        return `turn started by ${event.actor} · ${event.at} · event ${event.pos}`;
      case "ModelRequested":
        this.#request = { at: event.at, pos: event.pos, model: event.data.model };
        return undefined;
      case "TextStreamed":
      case "ReasoningStreamed":
        if (this.#request) this.#request.firstToken ??= event;
        return undefined;
      case "ModelResponded":
        return this.#close(event, `step ${++this.#steps}`, formatUsage(event.data.usage));
      case "ModelAbandoned":
        return this.#close(event, `step ${this.#steps + 1}`, event.data.kept ? "stopped" : "abandoned");
      case "Compacted":
        return `compaction · ${formatUsage(event.data.usage)}`;
      case "TurnEnded": {
        const time = formatDuration(elapsed(this.#turn ?? event, event));
        return `turn ${event.data.outcome} · ${time} · ${formatUsage(event.data.usage)} · event ${event.pos}`;
      }
      default:
        return undefined;
    }
  }

  #close(end: Timed, name: string, outcome: string): string | undefined {
    const request = this.#request;
    this.#request = undefined;
    if (!request) return undefined;
    const first = request.firstToken ? ` (first token ${formatDuration(elapsed(request, request.firstToken))})` : "";
    const time = formatDuration(elapsed(request, end)) + first;
    return [name, request.model, time, outcome, `request ${request.pos}`].join(" · ");
  }
}

/** What happened without leaving an item of its own. */
function aside(event: RecordedEvent): string | undefined {
  switch (event.type) {
    case "ApprovalRequested":
      return `approval asked: ${event.data.reason}`;
    case "OutpostAwaited":
      return "waiting for the outpost";
    case "Rewound":
      return `rewound by ${event.actor} to before event ${event.data.toPos}`;
    default:
      return undefined;
  }
}

/** Prints a conversation as it happened, as plain text. It holds only the items that are still open. */
export class Replay {
  #open: Item[] = [];
  readonly #steps = new StepLines();

  /** The lines that `event` adds. */
  feed(event: RecordedEvent): string {
    const lines: string[] = [];
    if (event.type === "ToolCallCompleted" && event.data.interrupted) {
      // Its live output is all that is known of it, and the result is about to replace that.
      const call = this.#open.find((item) => item.role === "tool" && item.callId === event.data.callId && item.live);
      if (call) lines.push(toPlainText(call));
    }
    foldEvent(this.#open, event);
    this.#open = this.#open.flatMap((item): Item[] => {
      if (item.role === "assistant" || item.role === "abandoned") item = takeLines(item, !isOpen(item), lines);
      else if (item.role !== "tool") lines.push(toPlainText(item));
      else if (!isOpen(item)) lines.push(toPlainText(item).replace(/$/m, ` · ${formatDuration(elapsed(item, event))}`));
      else if (item.pos === event.pos) lines.push(`→ ${item.text}`);
      return isOpen(item) ? [item] : [];
    });
    const note = this.#steps.lineFor(event) ?? aside(event);
    if (note) lines.push(`── ${note}${event.type === "TurnEnded" ? "\n" : ""}`);
    return joined(lines);
  }

  /** What was still under way at the last event. */
  end(): string {
    const lines: string[] = [];
    for (const item of this.#open.splice(0)) {
      if (item.role === "assistant") takeLines(item, true, lines);
      else lines.push(toPlainText(item));
    }
    return joined(lines);
  }
}

const joined = (lines: string[]): string => lines.map((line) => `${plainText(line)}\n`).join("");

/** Moves an answer's finished lines to `lines`. A line is kept whole because an escape may span streamed pieces. */
function takeLines(answer: AssistantItem, all: boolean, lines: string[]): AssistantItem {
  const take = (text: string, whole: boolean, prefix: string): string => {
    const length = whole ? text.length : text.lastIndexOf("\n") + 1;
    if (length > 0) lines.push(plainText(text.slice(0, length)).replace(/\n$/, "").replace(/^/gm, prefix));
    return text.slice(length);
  };
  const reasoning = take(answer.reasoning, all || answer.text !== "", "~ ");
  return { ...answer, reasoning, text: take(answer.text, all, "") };
}
