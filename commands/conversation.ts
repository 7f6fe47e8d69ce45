import { type Command, decide } from "../domain/conversation/decide.ts";
import { EditLedger } from "../domain/conversation/edit-ledger.ts";
import type { ConversationEvent, RecordedEvent } from "../domain/conversation/events.ts";
import { History } from "../domain/conversation/history.ts";
import { Knowledge } from "../domain/conversation/knowledge.ts";
import { type ConversationState, evolve, NO_CONVERSATION } from "../domain/conversation/state.ts";
import { AnimaError } from "../domain/errors.ts";
import { streamName } from "../domain/event.ts";
import type { EventLog } from "../events/log.ts";
import { Aggregate } from "./aggregate.ts";

const underWay = (what: string) => new AnimaError("CONFLICT", `${what} is under way. Try again when it has finished.`);

export class Conversation extends Aggregate<ConversationEvent> {
  state: ConversationState = NO_CONVERSATION;
  readonly history = new History();
  readonly knowledge = new Knowledge();
  readonly ledger = new EditLedger();
  /** Of every message ever sent or queued, so that a repeated request changes nothing. */
  readonly requestIds = new Set<string>();
  /** Calls closed with an unknown outcome, whose true result may still arrive. */
  readonly interrupted = new Set<string>();
  readonly openShells = new Set<string>();
  /** Of the commits and pushes that have not ended, by id. */
  readonly gitCommands = new Map<string, string>();
  #busyWith: string | undefined;

  constructor(
    log: EventLog,
    readonly id: string,
  ) {
    super(log, streamName("conversation", id));
  }

  execute(actor: string, command: Command): void {
    this.decide(actor, decide(this.state, command));
  }

  override record(actor: string, ...events: ConversationEvent[]): void {
    if (this.#busyWith && events.some(({ type }) => type === "TurnStarted")) throw underWay(this.#busyWith);
    super.record(actor, ...events);
  }

  /** Until `work` is over, a turn is refused, and so is other work of this kind. */
  async withoutTurns(work: () => Promise<void>, what = "An undo, redo or rewind"): Promise<void> {
    if (this.#busyWith) throw underWay(this.#busyWith);
    this.#busyWith = what;
    try {
      await work();
    } finally {
      this.#busyWith = undefined;
    }
  }

  protected override canFollow(foreign: ConversationEvent[], staged: ConversationEvent[]): boolean {
    const has = (...types: ConversationEvent["type"][]) => foreign.some(({ type }) => types.includes(type));
    if (has("ConversationDeleted") || (this.state.turn?.node && has("TurnClaimed"))) return false;
    // No fold keeps the position of a streamed piece, so a message from another node need not cost the answer.
    return staged.every(({ type }) => type === "TextStreamed" || type === "ReasoningStreamed");
  }

  protected apply(event: RecordedEvent): void {
    this.state = evolve(this.state, event);
    this.history.apply(event);
    this.knowledge.apply(event);
    this.ledger.apply(event);
    if (event.type === "MessageSent" || event.type === "MessageQueued") this.requestIds.add(event.data.requestId);
    else if (event.type === "ToolCallCompleted" && event.data.interrupted) this.interrupted.add(event.data.callId);
    else if (event.type === "LateResultReceived") this.interrupted.delete(event.data.callId);
    else if (event.type === "ShellOpened") this.openShells.add(event.data.id);
    else if (event.type === "ShellClosed") this.openShells.delete(event.data.id);
    else if (event.type === "GitActionStarted") this.gitCommands.set(event.data.id, event.data.command);
    else if (event.type === "GitActionEnded") this.gitCommands.delete(event.data.id);
  }
}
