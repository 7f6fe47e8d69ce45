import type { RecordedEvent } from "../conversation/events.ts";
import type { AssistantItem, Item, NoticeItem, ToolItem } from "./items.ts";
import { describeCall } from "./plain-text.ts";

/** No item stays open across this many later ones, so a search for one need not look further back. */
const OPEN_WINDOW = 2000;

const COMPACTED = "Earlier messages were summarised for the model. They all stay here.";

const listed = (paths: string[]): string =>
  paths.slice(0, 8).join(", ") + (paths.length > 8 ? ` and ${paths.length - 8} more` : "");

/**
 * The one transcript fold. It changes the array but never an item, so views can compare items by identity.
 * `items` may be any tail of the transcript: an event for an item that is not there, or has already seen it, is skipped.
 */
export function foldEvent(items: Item[], event: RecordedEvent): void {
  const { pos, at } = event;
  const base = { pos, at, rev: pos };

  const update = <T extends Item>(matches: (item: Item) => item is T, fields: (item: T) => Partial<T>): boolean => {
    for (let index = items.length - 1; index >= Math.max(0, items.length - OPEN_WINDOW); index--) {
      const item = items[index];
      if (!item || !matches(item)) continue;
      if (item.rev < pos) items[index] = { ...item, ...fields(item), rev: pos };
      return true;
    }
    return false;
  };
  const updateAnswer = (fields: (item: AssistantItem) => Partial<AssistantItem>): boolean => {
    // Only messages and notices can come between a streaming answer and the end.
    const latest = items.findLast((item) => item.role !== "user" && item.role !== "notice");
    if (latest?.role !== "assistant" || latest.state !== "streaming") return false;
    return update((item): item is AssistantItem => item === latest, fields);
  };
  const updateCall = (callId: string, fields: (item: ToolItem) => Partial<ToolItem>) =>
    update((item): item is ToolItem => item.role === "tool" && item.callId === callId, fields);
  const notice = (level: NoticeItem["level"], text: string) => items.push({ ...base, role: "notice", level, text });

  switch (event.type) {
    case "MessageSent":
      items.push({ ...base, role: "user", ...event.data });
      break;
    case "TextStreamed":
    case "ReasoningStreamed": {
      const field = event.type === "TextStreamed" ? "text" : "reasoning";
      if (updateAnswer((answer) => ({ [field]: answer[field] + event.data.text }))) break;
      items.push({ ...base, role: "assistant", state: "streaming", text: "", reasoning: "", [field]: event.data.text });
      break;
    }
    case "ModelResponded":
      updateAnswer(() => ({ state: "done" }));
      break;
    case "ModelAbandoned": {
      const { kept, reason, retryInMs } = event.data;
      updateAnswer(() => ({ state: "stopped", role: kept ? "assistant" : "abandoned" }));
      if (retryInMs === undefined) break;
      notice("warning", `${reason} Trying again${retryInMs ? ` in ${Math.ceil(retryInMs / 1000)} s` : ""}.`);
      break;
    }
    case "ToolCallRequested": {
      const text = describeCall(event.data.name, event.data.args);
      items.push({ ...base, role: "tool", text, ...event.data, state: "running", live: "" });
      break;
    }
    case "ApprovalRequested": {
      const { callId, ...approval } = event.data;
      updateCall(callId, () => ({ state: "approval", approval }));
      break;
    }
    case "ApprovalResolved": {
      const resolution = { decision: event.data.decision, by: event.actor };
      updateCall(event.data.callId, () => ({ state: "running", resolution }));
      break;
    }
    case "ApprovalWithdrawn":
      updateCall(event.data.callId, () => ({ state: "running", approval: undefined }));
      break;
    case "SubagentStarted":
      updateCall(event.data.callId, () => ({ subagentId: event.data.conversationId }));
      break;
    case "RuleAttached":
      items.push({
        ...base,
        role: "notice",
        level: "info",
        text: `Applied the rule ${event.data.path}`,
        detail: event.data.content,
      });
      break;
    case "SettingsChanged":
      for (const item of event.data.mode ? items.slice(-OPEN_WINDOW) : []) {
        if (item.role === "tool" && item.state === "approval") updateCall(item.callId, () => ({ state: "running" }));
      }
      break;
    case "QuestionAsked": {
      const { callId, ...question } = event.data;
      updateCall(callId, () => ({ state: "question", question }));
      break;
    }
    case "ToolOutputStreamed":
      updateCall(event.data.callId, ({ live }) => ({ live: live + event.data.text }));
      break;
    case "ToolCallCompleted":
      updateCall(event.data.callId, () => ({ state: "done", live: "", result: event.data }));
      break;
    case "LateResultReceived":
      notice("info", `An interrupted call has reported back:\n${event.data.output}`);
      break;
    case "NoticeAdded":
      if (event.data.audience !== "model") notice("warning", event.data.text);
      break;
    case "TurnEnded": {
      const { outcome, error, usage } = event.data;
      const last = items.at(-1);
      if (outcome === "failed") notice("error", error ?? "The turn failed.");
      else if (outcome === "cancelled") notice("info", "Stopped.");
      else if (last?.role === "assistant") items[items.length - 1] = { ...last, turnUsage: usage, rev: pos };
      break;
    }
    case "Compacted":
      items.push({ ...base, role: "notice", level: "info", text: COMPACTED, detail: event.data.summary });
      break;
    case "ConversationForked":
      notice("info", `Forked from conversation ${event.data.from} at event ${event.data.pos}.`);
      break;
    case "WorktreeRemoved":
      notice("info", `Removed the worktree of ${event.data.branch}.`);
      break;
    case "EditsReverted":
      notice("info", `Undid the edits to ${listed(event.data.paths)}. What commands did is not undone.`);
      break;
    case "EditsRestored":
      notice("info", `Redid the edits to ${listed(event.data.paths)}.`);
      break;
    case "GitActionEnded": {
      const { ok, summary: text, output } = event.data;
      const said = output && ({ detail: output, verbatim: true } as const);
      items.push({ ...base, role: "notice", level: ok ? "info" : "warning", text, ...said });
      break;
    }
    case "Rewound":
      items.length = items.findLastIndex((item) => item.pos < event.data.toPos) + 1;
      break;
    case "ConversationDeleted":
      items.length = 0;
      break;
    default:
  }
}

export function foldEvents(events: Iterable<RecordedEvent>, items: Item[] = []): Item[] {
  for (const event of events) foldEvent(items, event);
  return items;
}
