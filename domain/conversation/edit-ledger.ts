import type { FileEdit } from "../tools/result.ts";
import type { RecordedEvent } from "./events.ts";

interface Call {
  turnId: string;
  /** Where the model asked for it, which decides on which side of a message it lies. */
  calledAt: number;
}

/** The edits of one tool call. */
export interface LedgerEntry extends Call {
  /** Of the result that holds the edits. */
  pos: number;
  /** Where the call was closed. That is before `pos` for a late result, whose edits are older than they look. */
  closedAt: number;
  /** The message that began the turn. */
  prompt: string;
  edits: FileEdit[];
  inEffect: boolean;
  /** Where it was made, or last undone or redone. */
  changedAt: number;
}

export interface LedgerCommand extends Call {
  command: string;
}

export const pathsOf = (entries: readonly LedgerEntry[]): string[] => [
  ...new Set(entries.flatMap(({ edits }) => edits.flatMap((e) => (e.kind === "move" ? [e.path, e.to] : e.path)))),
];

const commandIn = (args: unknown): string | undefined =>
  args instanceof Object && "command" in args && typeof args.command === "string" ? args.command : undefined;

/** What the agent did to the workspace, and how much of it is in effect, as a pure function of the stream. */
export class EditLedger {
  /** In the order in which the edits were made. */
  readonly entries: LedgerEntry[] = [];
  /** The commands that were run, whose effects no edit records. */
  readonly commands: LedgerCommand[] = [];
  /** The text of each user message that is still in the transcript, by position. */
  readonly messages = new Map<number, string>();
  /** The position of the last event that made, undid or redid an edit. */
  changedAt = 0;
  #lastMessage = "";
  #turn = { turnId: "", prompt: "" };
  readonly #calls = new Map<string, Call & { prompt: string; command?: string; closedAt?: number }>();
  readonly #byPos = new Map<number, LedgerEntry>();
  #undone: LedgerEntry[][] = [];

  /** What an undo takes back: the edits in effect of the latest turn that has any. */
  get undoable(): LedgerEntry[] {
    const latest = this.entries.findLast(({ inEffect }) => inEffect);
    return latest ? this.ofTurn(latest.turnId).filter(({ inEffect }) => inEffect) : [];
  }

  /** What a redo brings back: the latest undo, unless the agent has edited since. */
  get redoable(): LedgerEntry[] {
    return this.#undone.at(-1) ?? [];
  }

  ofTurn(turnId: string): LedgerEntry[] {
    return this.entries.filter((entry) => entry.turnId === turnId);
  }

  inEffectSince(pos: number): LedgerEntry[] {
    return this.entries.filter(({ inEffect, calledAt }) => inEffect && calledAt > pos);
  }

  apply(event: RecordedEvent): void {
    const { pos } = event;
    switch (event.type) {
      case "MessageSent":
        this.messages.set(pos, event.data.text);
        this.#lastMessage = event.data.text;
        break;
      case "Rewound":
        for (const at of this.messages.keys()) if (at >= event.data.toPos) this.messages.delete(at);
        break;
      case "TurnStarted":
        this.#turn = { turnId: event.data.turnId, prompt: this.#lastMessage };
        break;
      case "ToolCallRequested": {
        const command = event.data.name === "terminal_run" ? commandIn(event.data.args) : undefined;
        this.#calls.set(event.data.callId, { ...this.#turn, calledAt: pos, command });
        break;
      }
      case "ToolCallDispatched": {
        const call = this.#calls.get(event.data.callId);
        if (!call?.command) break;
        this.commands.push({ turnId: call.turnId, calledAt: call.calledAt, command: call.command });
        call.command = undefined;
        break;
      }
      case "SubagentFinished": {
        const call = this.#calls.get(event.data.callId);
        if (!call) break;
        const { turnId, calledAt } = call;
        for (const command of event.data.commands ?? []) this.commands.push({ turnId, calledAt, command });
        break;
      }
      case "ToolCallCompleted":
      case "LateResultReceived": {
        const { callId, edits, interrupted } = event.data;
        const call = this.#calls.get(callId);
        if (!call) break;
        call.closedAt ??= pos;
        if (!interrupted) this.#calls.delete(callId);
        const { turnId, prompt, calledAt, closedAt } = call;
        if (edits?.length)
          this.#add({ turnId, prompt, calledAt, closedAt, pos, edits, inEffect: true, changedAt: pos });
        break;
      }
      case "EditsReverted":
        this.#undone.push(this.#mark(event.data.positions, false, pos));
        break;
      case "EditsRestored":
        this.#mark(event.data.positions, true, pos);
        this.#undone.pop();
        break;
      default:
    }
  }

  #add(entry: LedgerEntry): void {
    this.entries.splice(this.entries.findLastIndex(({ closedAt }) => closedAt <= entry.closedAt) + 1, 0, entry);
    this.#byPos.set(entry.pos, entry);
    this.#undone = [];
    this.changedAt = entry.pos;
  }

  #mark(positions: number[], inEffect: boolean, changedAt: number): LedgerEntry[] {
    this.changedAt = changedAt;
    const entries = positions.flatMap((pos) => this.#byPos.get(pos) ?? []);
    for (const entry of entries) Object.assign(entry, { inEffect, changedAt });
    return entries;
  }
}
