import { type Command, decide } from "../domain/conversation/decide.ts";
import type { ConversationEvent, RecordedEvent } from "../domain/conversation/events.ts";
import { History } from "../domain/conversation/history.ts";
import { type ConversationState, evolve, NO_CONVERSATION } from "../domain/conversation/state.ts";
import { streamName } from "../domain/event.ts";
import type { EventLog } from "../events/log.ts";
import { Aggregate } from "./aggregate.ts";

export class Conversation extends Aggregate<ConversationEvent> {
  state: ConversationState = NO_CONVERSATION;
  readonly history = new History();
  /** Of every message ever sent or queued, so that a repeated request changes nothing. */
  readonly requestIds = new Set<string>();
  /** Calls closed with an unknown outcome, whose true result may still arrive. */
  readonly interrupted = new Set<string>();

  constructor(
    log: EventLog,
    readonly id: string,
  ) {
    super(log, streamName("conversation", id));
  }

  execute(actor: string, command: Command): void {
    this.decide(actor, decide(this.state, command));
  }

  protected apply(event: RecordedEvent): void {
    this.state = evolve(this.state, event);
    this.history.apply(event);
    if (event.type === "MessageSent" || event.type === "MessageQueued") this.requestIds.add(event.data.requestId);
    else if (event.type === "ToolCallCompleted" && event.data.interrupted) this.interrupted.add(event.data.callId);
    else if (event.type === "LateResultReceived") this.interrupted.delete(event.data.callId);
  }
}
