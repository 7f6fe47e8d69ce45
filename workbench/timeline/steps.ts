import type { RecordedEvent } from "../../domain/conversation/events.ts";

type Of<Type extends RecordedEvent["type"]> = Extract<RecordedEvent, { type: Type }>;

/** One attempt to have the model answer. It has no `end` while it is under way. */
export interface Step {
  number: number;
  request: Of<"ModelRequested">;
  firstToken?: RecordedEvent;
  end?: Of<"ModelResponded" | "ModelAbandoned">;
}

export function stepsOf(events: readonly RecordedEvent[]): Step[] {
  const steps: Step[] = [];
  for (const event of events) {
    if (event.type === "ModelRequested") steps.push({ number: steps.length + 1, request: event });
    const step = steps.at(-1);
    if (!step || step.end) continue;
    if (event.type === "TextStreamed" || event.type === "ReasoningStreamed") step.firstToken ??= event;
    else if (event.type === "ModelResponded" || event.type === "ModelAbandoned") step.end = event;
  }
  return steps;
}

export function responseOf(events: readonly RecordedEvent[], { request, end }: Step) {
  const response = { text: "", reasoning: "", calls: [] as Of<"ToolCallRequested">[] };
  const callCount = end?.type === "ModelResponded" ? end.data.parts.filter(({ type }) => type === "call").length : 0;
  for (const event of events.slice(request.pos, end && end.pos + callCount)) {
    if (event.type === "TextStreamed") response.text += event.data.text;
    else if (event.type === "ReasoningStreamed") response.reasoning += event.data.text;
    else if (event.type === "ToolCallRequested") response.calls.push(event);
  }
  return response;
}
