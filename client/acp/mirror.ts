import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { RecordedEvent } from "../../domain/conversation/events.ts";
import { foldEvents } from "../../domain/transcript/fold.ts";
import { type AssistantItem, type Item, isOpen, type UserItem } from "../../domain/transcript/items.ts";
import { describeTool, toolProgress } from "./tool-calls.ts";

type ChunkKind = "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";

export const chunk = (sessionUpdate: ChunkKind, text: string, pos?: number): SessionUpdate => ({
  sessionUpdate,
  content: { type: "text", text },
  messageId: pos === undefined ? undefined : `${sessionUpdate}-${pos}`,
});

/** Anima's own words, in a paragraph apart from the model's. */
export const aside = (text: string, pos?: number) => chunk("agent_message_chunk", `\n\n${text}\n\n`, pos);

interface Output {
  send(update: SessionUpdate): void;
  user(item: UserItem): void;
}

/** Tells an editor of the transcript's changes. It can only be added to, so what is taken back is marked. */
export class Mirror {
  #open: Item[] = [];

  constructor(
    private readonly root: string,
    private readonly output: Output,
  ) {}

  replay(items: readonly Item[]): void {
    for (const item of items) this.#show(item);
    this.#open = items.filter(isOpen);
  }

  apply(event: RecordedEvent): void {
    const before = new Map(this.#open.map((item) => [item.pos, item]));
    const items = foldEvents([event], this.#open);
    for (const item of items) if (item !== before.get(item.pos)) this.#show(item, before.get(item.pos));
    this.#open = items.filter(isOpen);
    if (event.type === "OutpostAwaited") this.output.send(aside("Waiting for the outpost to come back…"));
    if (event.type === "Rewound") {
      this.output.send(aside("The conversation was rewound. Open it again to see what remains."));
    }
  }

  #show(item: Item, before?: Item): void {
    const { root, output } = this;
    if (item.role === "user") output.user(item);
    else if (item.role === "notice") output.send(aside(item.text, item.pos));
    else if (item.role !== "tool") this.#answer(item, before?.role === "assistant" ? before : undefined);
    else if (before) output.send({ sessionUpdate: "tool_call_update", ...toolProgress(root, item) });
    else {
      const call = describeTool(root, item.callId, item.name, item.args);
      output.send({ sessionUpdate: "tool_call", ...call, ...toolProgress(root, item) });
    }
  }

  #answer(item: AssistantItem, before?: AssistantItem): void {
    const reasoning = item.reasoning.slice(before?.reasoning.length);
    const text = item.text.slice(before?.text.length);
    if (reasoning) this.output.send(chunk("agent_thought_chunk", reasoning, item.pos));
    if (text) this.output.send(chunk("agent_message_chunk", text, item.pos));
    if (item.role === "abandoned") this.output.send(aside("[The answer above broke off and is abandoned.]", item.pos));
  }
}
