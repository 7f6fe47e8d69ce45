import { addUsage, type ModelTarget, NO_USAGE, type Usage } from "../model/types.ts";
import type { Todo } from "../tools/session.ts";
import type { Approval, QueuedMessage, RecordedEvent, Settings, Workspace, WorldOffer, WorldRef } from "./events.ts";

export type Status = "IDLE" | "RUNNING" | "AWAITING_APPROVAL" | "AWAITING_ANSWER" | "AWAITING_OUTPOST";

/** A tool call that has no result yet. */
export interface OpenCall {
  callId: string;
  name: string;
  args: unknown;
  /** What it is waiting for from the user. */
  approval?: Approval;
  question?: { question: string; options: string[] };
  /** Who approved it, and which subjects that the outpost asked about. */
  approvedBy?: string;
  approved: string[];
  dispatchedTo?: string;
  /** A subagent has begun on it. */
  delegated?: true;
  /** UTF-16 units of live output so far. */
  streamed: number;
}

export interface Turn {
  id: string;
  unattended: boolean;
  node?: string;
  /** A request has gone to the model, and has been neither answered nor abandoned. */
  requesting: boolean;
  /** The model has not yet answered the latest message or tool result. */
  owesAnswer: boolean;
  calls: OpenCall[];
  awaitingOutpost: boolean;
  cancelling: boolean;
  steps: number;
  compaction?: { cause: string; focus?: string };
  /** Since the model last answered. */
  compactions: number;
  usage: Usage;
}

/**
 * A conversation without its messages. It is plain JSON and does not grow with the history, so deciders,
 * the list projection and clients all keep it current with the same `evolve`.
 */
export interface ConversationState extends Settings {
  headPos: number;
  platform: string;
  createdAt: string;
  /** The last time a message was sent or a turn ended. */
  activeAt: string;
  outpostInstanceId: string | null;
  workspace: Workspace | null;
  world: WorldRef | null;
  worldOffer?: WorldOffer;
  forkedFrom: { id: string; pos: number } | null;
  /** Set for a subagent. */
  parent?: { id: string; callId: string };
  /** Of the latest `ProjectContextSynced`. */
  projectPos?: number;
  title: string | null;
  archived: boolean;
  deleted: boolean;
  turn: Turn | null;
  queue: QueuedMessage[];
  todos: Todo[];
  /** The model of the latest request. */
  target: ModelTarget | null;
  usage: Usage;
  /** The size of the latest request and its answer. */
  contextUsed: number;
}

export const NO_CONVERSATION: ConversationState = {
  headPos: 0,
  platform: "coding",
  createdAt: "",
  activeAt: "",
  outpostInstanceId: null,
  workspace: null,
  mode: "ask",
  model: null,
  effort: null,
  world: null,
  forkedFrom: null,
  title: null,
  archived: false,
  deleted: false,
  turn: null,
  queue: [],
  todos: [],
  target: null,
  usage: NO_USAGE,
  contextUsed: 0,
};

export const exists = (state: ConversationState): boolean => state.headPos > 0 && !state.deleted;

export const openCall = (state: ConversationState, callId: string): OpenCall | undefined =>
  state.turn?.calls.find((call) => call.callId === callId);

export function statusOf({ turn }: ConversationState): Status {
  if (!turn) return "IDLE";
  if (turn.calls.some((call) => call.approval)) return "AWAITING_APPROVAL";
  if (turn.calls.some((call) => call.question)) return "AWAITING_ANSWER";
  return turn.awaitingOutpost ? "AWAITING_OUTPOST" : "RUNNING";
}

export function evolve(state: ConversationState, event: RecordedEvent): ConversationState {
  const turn = state.turn && { ...state.turn, ...turnChange(state.turn, event) };
  return { ...state, turn, ...change(state, event), headPos: event.pos };
}

function change(state: ConversationState, event: RecordedEvent): Partial<ConversationState> | undefined {
  switch (event.type) {
    case "ConversationCreated":
      return { ...event.data, createdAt: event.at, activeAt: event.at };
    case "SettingsChanged":
    case "ConversationArchived":
      return event.data;
    case "TitleSet":
      return { title: event.data.title, usage: addUsage(state.usage, event.data.usage ?? NO_USAGE) };
    case "ConversationDeleted":
      return { ...NO_CONVERSATION, deleted: true };
    case "ConversationForked": {
      const { from, pos, ...place } = event.data;
      // What the copied events cost was spent by the original.
      const fresh = { usage: NO_USAGE, queue: [], archived: false, createdAt: event.at, activeAt: event.at };
      const moved =
        place.outpostInstanceId !== state.outpostInstanceId || place.workspace?.root !== state.workspace?.root;
      const unbound = moved && { world: null, worldOffer: undefined };
      return { ...place, ...fresh, ...unbound, platform: "coding", parent: undefined, forkedFrom: { id: from, pos } };
    }
    case "WorktreeRemoved": {
      const { workspace } = state;
      return workspace?.worktree && { workspace: { ...workspace, worktree: { ...workspace.worktree, removed: true } } };
    }
    case "WorldBound":
      return { world: event.data.world, worldOffer: event.data.offer };
    case "Rewound":
      return { todos: [], queue: [], contextUsed: 0, activeAt: event.at };
    case "Compacted":
      return { usage: addUsage(state.usage, event.data.usage), contextUsed: event.data.contextUsed };
    case "MessageQueued":
      return { queue: [...state.queue, event.data] };
    case "MessageSent":
    case "MessageUnqueued":
      return { queue: state.queue.filter(({ requestId }) => requestId !== event.data.requestId), activeAt: event.at };
    case "TurnStarted":
      return {
        turn: {
          id: event.data.turnId,
          unattended: event.data.unattended ?? false,
          requesting: false,
          owesAnswer: !event.data.onlyToCompact,
          compactions: 0,
          calls: [],
          awaitingOutpost: false,
          cancelling: false,
          steps: 0,
          usage: NO_USAGE,
        },
      };
    case "TurnEnded":
      return { turn: null, activeAt: event.at };
    case "ModelSelected":
      return { target: event.data };
    case "ModelResponded": {
      const { usage } = event.data;
      return { usage: addUsage(state.usage, usage), contextUsed: usage.input + usage.output };
    }
    case "CommitMessageSuggested":
    case "SubagentFinished":
      return { usage: addUsage(state.usage, event.data.usage) };
    case "ProjectContextSynced":
      return { projectPos: event.pos };
    case "TodosWritten":
      return { todos: event.data.items };
    default:
      return undefined;
  }
}

function turnChange(turn: Turn, event: RecordedEvent): Partial<Turn> | undefined {
  const update = (callId: string, fields: (call: OpenCall) => Partial<OpenCall>) => ({
    calls: turn.calls.map((call) => (call.callId === callId ? { ...call, ...fields(call) } : call)),
  });
  switch (event.type) {
    case "MessageSent":
      return { owesAnswer: true };
    case "SettingsChanged":
      return event.data.mode && { calls: turn.calls.map((call) => ({ ...call, approval: undefined })) };
    case "TurnClaimed":
      return event.data;
    case "CancelRequested":
      return { cancelling: true };
    case "OutpostAwaited":
    case "OutpostReturned":
      return { awaitingOutpost: event.type === "OutpostAwaited" };
    case "ModelRequested":
      return { requesting: true, owesAnswer: false };
    case "ModelAbandoned":
      return { requesting: false, owesAnswer: true };
    case "ModelResponded":
      return {
        requesting: false,
        compactions: 0,
        steps: turn.steps + 1,
        usage: addUsage(turn.usage, event.data.usage),
      };
    case "CompactionRequested":
      return { compaction: event.data };
    case "Compacted":
      return {
        compaction: undefined,
        compactions: turn.compactions + 1,
        usage: addUsage(turn.usage, event.data.usage),
      };
    case "ToolCallRequested":
      return { calls: [...turn.calls, { ...event.data, approved: [], streamed: 0 }], owesAnswer: true };
    case "ApprovalRequested": {
      const { callId, ...approval } = event.data;
      return update(callId, () => ({ approval, dispatchedTo: undefined }));
    }
    case "ApprovalResolved":
      return update(event.data.callId, ({ approval, approved }) => ({
        approval: undefined,
        approvedBy: event.actor,
        approved: approval?.subject ? [...approved, approval.subject] : approved,
      }));
    case "ApprovalWithdrawn":
      return update(event.data.callId, () => ({ approval: undefined }));
    case "SubagentFinished":
      return { usage: addUsage(turn.usage, event.data.usage) };
    case "QuestionAsked": {
      const { callId, ...question } = event.data;
      return update(callId, () => ({ question }));
    }
    case "ToolCallDispatched":
      return update(event.data.callId, () => ({ dispatchedTo: event.data.bootId }));
    case "SubagentStarted":
      return update(event.data.callId, () => ({ delegated: true }));
    case "ToolOutputStreamed":
      return update(event.data.callId, ({ streamed }) => ({ streamed: streamed + event.data.text.length }));
    case "ToolCallCompleted":
      return { calls: turn.calls.filter(({ callId }) => callId !== event.data.callId) };
    default:
      return undefined;
  }
}
