import type { AssistantPart, HistoryMessage, ModelRequest, ModelTarget } from "../model/types.ts";
import type { ConversationEventData, PartLayout, RecordedEvent } from "./events.ts";

type ToolMessage = Extract<HistoryMessage, { role: "tool" }>;
type UserMessage = Extract<HistoryMessage, { role: "user" }>;
const isFromUser = (message: HistoryMessage): message is UserMessage => message.role === "user" && !message.notice;
type Call = ConversationEventData["ToolCallRequested"];

/** An answer whose calls, or their results, are still arriving. */
interface Step {
  pos: number;
  layout: PartLayout[];
  expectedCalls: number;
  calls: Call[];
  results: Map<string, { ok: boolean; output: string }>;
}

/** What the model is sent, as a pure function of the stream: a past request is this fold, stopped at its event. */
export class History {
  prompt: ConversationEventData["PromptChanged"] | undefined;
  target: ModelTarget | undefined;
  /** Changes whenever `request()` would. */
  revision = 0;
  /** Compacted ones too, since a rewind can bring them back. */
  #messages: HistoryMessage[] = [];
  /** Each stands in for the first `count` messages. */
  #summaries: { message: HistoryMessage; count: number }[] = [];
  /** Messages that arrived during a step; they follow its results. */
  #inbox: HistoryMessage[] = [];
  #streamed = { text: "", reasoning: "" };
  #step: Step | undefined;

  /** The part of `messages` that the model has seen or written, which is what a compaction may replace. */
  get settled(): readonly HistoryMessage[] {
    const summary = this.#summaries.at(-1);
    return summary ? [summary.message, ...this.#messages.slice(summary.count)] : this.#messages;
  }

  get messages(): readonly HistoryMessage[] {
    return this.#inbox.length > 0 ? [...this.settled, ...this.#inbox] : this.settled;
  }

  get hasReasoning(): boolean {
    return this.settled.some(
      (message) => message.role === "assistant" && message.parts.some((part) => part.type === "reasoning" || part.meta),
    );
  }

  /** The last thing that the user wrote, compacted or not. */
  get lastUserMessage(): UserMessage | undefined {
    return this.#inbox.findLast(isFromUser) ?? this.#messages.findLast(isFromUser);
  }

  request(): ModelRequest {
    if (!this.prompt || !this.target) throw new Error("A request needs a recorded prompt and model");
    return { ...this.prompt, target: this.target, messages: this.messages.slice() };
  }

  apply(event: RecordedEvent): void {
    const { pos } = event;
    switch (event.type) {
      case "PromptChanged":
        this.prompt = event.data;
        break;
      case "ModelSelected":
        this.target = event.data;
        break;
      case "MessageSent": {
        const { text, images } = event.data;
        this.#inbox.push({ role: "user", pos, text, ...(images && { images }) });
        break;
      }
      case "NoticeAdded":
        if (event.data.audience === "user") return;
        this.#inbox.push({ role: "user", pos, text: `<notice>${event.data.text}</notice>`, notice: true });
        break;
      case "RuleAttached": {
        const text = `<notice>Follow this project rule for the files that you have just touched. From ${event.data.path}:\n\n${event.data.content}</notice>`;
        this.#inbox.push({ role: "user", pos, text, notice: true });
        break;
      }
      case "Compacted": {
        const kept = this.#messages.findLastIndex((message) => message.pos === event.data.keepFromPos);
        const message = { role: "user", pos, text: event.data.summary, notice: true } as const;
        this.#summaries.push({ message, count: kept < 0 ? this.#messages.length : kept });
        break;
      }
      case "Rewound": {
        const { toPos } = event.data;
        // Results stay or go with the answer that asked for them.
        const stays = (message: HistoryMessage, index: number, all: HistoryMessage[]) =>
          (message.role === "tool" ? (all[index - 1] ?? message) : message).pos < toPos;
        this.#messages = this.#messages.filter(stays);
        this.#inbox = this.#inbox.filter(stays);
        this.#summaries = this.#summaries.filter(({ message }) => message.pos < toPos);
        break;
      }
      case "ReasoningDropped":
        this.#messages = this.#messages.map(withoutReasoning);
        break;
      case "ModelRequested":
        this.#messages.push(...this.#inbox.splice(0));
        this.#streamed = { text: "", reasoning: "" };
        return;
      case "TextStreamed":
        this.#streamed.text += event.data.text;
        return;
      case "ReasoningStreamed":
        this.#streamed.reasoning += event.data.text;
        return;
      case "ModelAbandoned":
        if (event.data.kept) this.#addAnswer(pos, [{ type: "text", text: this.#streamed.text }]);
        break;
      case "ModelResponded": {
        const layout = event.data.parts;
        const expectedCalls = layout.filter((part) => part.type === "call").length;
        this.#step = { pos, layout, expectedCalls, calls: [], results: new Map() };
        this.#settleStep(pos);
        break;
      }
      case "ToolCallRequested":
        this.#step?.calls.push(event.data);
        return;
      case "ToolCallCompleted":
        this.#step?.results.set(event.data.callId, event.data);
        this.#settleStep(pos);
        break;
      case "TurnEnded":
        // A stream cut between an answer and its calls, as a fork may be, keeps the calls that it has.
        if (this.#step) this.#step.expectedCalls = this.#step.calls.length;
        this.#settleStep(pos);
        break;
      default:
        return;
    }
    this.revision++;
  }

  /** An answer joins the history together with all of its results, so a call is never without one. */
  #settleStep(pos: number): void {
    const step = this.#step;
    if (!step || step.results.size < step.expectedCalls) return;
    this.#step = undefined;
    this.#addAnswer(step.pos, assemble(step, this.#streamed));
    const results: ToolMessage["results"] = step.calls.flatMap(({ callId, name }) => {
      const result = step.results.get(callId);
      return result ? [{ callId, name, ok: result.ok, output: result.output }] : [];
    });
    if (results.length > 0) this.#messages.push({ role: "tool", pos, results });
  }

  #addAnswer(pos: number, parts: AssistantPart[]): void {
    const saysSomething = parts.some((part) => part.type === "call" || (part.type === "text" && part.text.trim()));
    if (saysSomething) this.#messages.push({ role: "assistant", pos, model: this.target?.name ?? "", parts });
  }
}

function assemble({ layout, calls }: Step, streamed: { text: string; reasoning: string }): AssistantPart[] {
  const taken = { text: 0, reasoning: 0, call: 0 };
  return layout.flatMap((part): AssistantPart[] => {
    const meta = part.meta && { meta: part.meta };
    if (part.type === "call") {
      const call = calls[taken.call++];
      return call ? [{ type: "call", ...call, ...meta }] : [];
    }
    const start = taken[part.type];
    taken[part.type] += part.length;
    return [{ type: part.type, text: streamed[part.type].slice(start, start + part.length), ...meta }];
  });
}

function withoutReasoning(message: HistoryMessage): HistoryMessage {
  if (message.role !== "assistant") return message;
  const parts = message.parts.filter(({ type }) => type !== "reasoning").map(({ meta: _, ...part }) => part);
  return { ...message, parts };
}
