import type { EventOf, Recorded } from "../event.ts";
import type { GitAction, GitOutcome } from "../git/types.ts";
import type { McpToolset } from "../mcp/types.ts";
import type { Effort, FinishReason, ImageRef, ModelTarget, ProviderMeta, ToolSpec, Usage } from "../model/types.ts";
import type { Grant } from "../outpost/events.ts";
import type { ShellEnding } from "../outpost/shells.ts";
import type { LossKind, Worktree } from "../outpost/worktrees.ts";
import type { AgentRights, ProjectContext } from "../project/context.ts";
import type { ToolResult } from "../tools/result.ts";
import type { Todo } from "../tools/session.ts";

export const MODES = ["plan", "ask", "auto"] as const;
export type Mode = (typeof MODES)[number];
export type ApprovalDecision = "once" | "always" | "deny";
export type TurnOutcome = "completed" | "cancelled" | "failed";

export interface Workspace {
  root: string;
  hostname: string;
  os: string;
  shell: string;
  isGitRepository: boolean;
  worktree?: Worktree;
}

/** The folder that a workspace's World and grants belong to. */
export const checkoutRoot = ({ root, worktree }: Workspace): string => worktree?.checkout ?? root;

export interface Settings {
  mode: Mode;
  /** `null` follows the Habitat's default. */
  model: string | null;
  effort: Effort | null;
  /** US dollars. No request is made once the conversation has cost this much. */
  spendingCap?: number | null;
}

/** The project that a conversation belongs to. */
export interface WorldRef {
  id: string;
  stableKey: string;
}

/** What would give a conversation a World: pinning a key, or confirming the one that is pinned. */
export type WorldOffer = { kind: "pin" } | ({ kind: "join" } & WorldRef);

/** `positions` are those of the results whose edits were concerned. */
interface EditsMoved {
  positions: number[];
  paths: string[];
}

export interface UserMessage {
  requestId: string;
  text: string;
  images?: ImageRef[];
}

export type QueuedMessage = UserMessage & { unattended?: true };

/** How an answer's streamed text divides into parts, so that the text is stored once. */
export type PartLayout =
  { type: "text" | "reasoning"; length: number; meta?: ProviderMeta } | { type: "call"; meta?: ProviderMeta };

export interface Approval {
  reason: string;
  /** What "always" would allow from now on; empty when this can only be allowed once. */
  grants: Grant[];
  /** Set when the outpost asked: what to tell it has been approved. */
  subject?: string;
  /** Set when a subagent asked: its call, which is what the answer decides. */
  via?: { conversationId: string; callId: string; name: string; args: unknown };
}

export interface Delegation extends AgentRights {
  name: string;
  prompt: string;
}

export type StoredResult = Omit<ToolResult, "needsApproval" | "data" | "rules"> & { callId: string };

export interface ConversationEventData {
  ConversationCreated: Settings & {
    platform: "coding" | "subagent";
    parent?: { id: string; callId: string };
    outpostInstanceId: string | null;
    workspace: Workspace | null;
  };
  /** A change of mode withdraws open approvals: their calls are judged again. */
  SettingsChanged: Partial<Settings>;
  /** `usage` is what it cost to have the model write the title. */
  TitleSet: { title: string; usage?: Usage };
  ConversationArchived: { archived: boolean };
  /** The tombstone: all that stays of a deleted conversation. */
  ConversationDeleted: { previousHash: string };
  /** Every event before this one is a copy, at the same position, from the conversation `from`. */
  ConversationForked: { from: string; pos: number; outpostInstanceId: string | null; workspace: Workspace | null };
  /** The message at `toPos`, and all after it, leave the transcript and the model's history. */
  Rewound: { toPos: number };
  EditsReverted: EditsMoved;
  EditsRestored: EditsMoved;
  /** `discarded` counts what the user agreed to lose. */
  WorktreeRemoved: { branch: string; path: string; discarded: Partial<Record<LossKind, number>> };
  /** A user's own shell. What is typed and shown in it is never recorded. */
  ShellOpened: { id: string; root: string };
  ShellClosed: ShellEnding & { id: string };
  /** A user's own commit or push. */
  GitActionStarted: { id: string; kind: GitAction["kind"]; command: string };
  GitActionEnded: GitOutcome & { id: string };
  CommitMessageSuggested: { usage: Usage };
  CompactionRequested: { cause: "user" | "size" | "overflow"; focus?: string };
  /** In requests, `summary` replaces the messages before the one at `keepFromPos`, or all of them. */
  Compacted: { summary: string; keepFromPos: number | null; usage: Usage; contextUsed: number };

  /** The model sees it in the next request, in this turn or the one that starts with it. */
  MessageSent: UserMessage;
  /** Waits for the running turn to complete; a `MessageSent` with the same `requestId` then takes it up. */
  MessageQueued: QueuedMessage;
  MessageUnqueued: { requestId: string };
  /** In an `unattended` turn there is nobody to ask, so approvals are denied and questions go unanswered. */
  TurnStarted: { turnId: string; unattended?: true; onlyToCompact?: true };
  /** Where several Habitat nodes share the log: the one that runs the turn from here. */
  TurnClaimed: { node: string };
  CancelRequested: { turnId: string };
  TurnEnded: { turnId: string; outcome: TurnOutcome; error?: string; usage: Usage };
  OutpostAwaited: Record<string, never>;
  OutpostReturned: Record<string, never>;
  /** `model` notices join the history; `user` notices are only shown. */
  NoticeAdded: { audience: "user" | "model" | "both"; text: string };

  ProjectContextSynced: ProjectContext;
  WorldBound: { world: WorldRef | null; offer?: WorldOffer };
  /** From the private World and the project's. */
  Briefed: { preferences: string; noteTitles: string[]; noteCount: number; worldId?: string };
  /** A scoped rule or a nested guide, which joins the history. */
  RuleAttached: { id: string; path: string; content: string };
  /** In a subagent's conversation: who it is. */
  Delegated: Delegation;
  SubagentStarted: { callId: string; conversationId: string; agent: string };
  /** `commands` are the first that it ran, each cut short, for the preview of an undo. */
  SubagentFinished: { callId: string; conversationId: string; usage: Usage; commands?: string[] };
  McpToolsRegistered: McpToolset;
  McpToolsRemoved: { server: string };
  /** The notice that follows is about these, and is not given again. */
  McpTopicsRaised: { keys: string[] };
  /** The set's tools are offered from the next request on, whenever it has any. */
  ToolsetLoaded: { name: string };

  PromptChanged: { system: string; tools: ToolSpec[]; cacheKey: string };
  ModelSelected: ModelTarget;
  /** The provider refused its own earlier reasoning; requests leave that out from here on. */
  ReasoningDropped: Record<string, never>;
  ModelRequested: { model: string; bodyHash: string };
  TextStreamed: { text: string };
  ReasoningStreamed: { text: string };
  /** Its `ToolCallRequested` events follow in the same append, one for each `call` part. */
  ModelResponded: { finish: FinishReason; usage: Usage; parts: PartLayout[] };
  /** What was streamed since the last request is no answer. It is `kept` in the history when the user stopped it. */
  ModelAbandoned: { reason: string; retryInMs?: number; kept?: true };

  ToolCallRequested: { callId: string; name: string; args: unknown };
  ApprovalRequested: Approval & { callId: string };
  ApprovalResolved: { callId: string; decision: ApprovalDecision };
  /** The subagent that asked has its answer. */
  ApprovalWithdrawn: { callId: string };
  QuestionAsked: { callId: string; question: string; options: string[] };
  /** Precedes the delivery of a call with side effects, and names the only probe process that may run it. */
  ToolCallDispatched: { callId: string; bootId: string; allowedBy: string };
  ToolOutputStreamed: { callId: string; text: string };
  ToolCallCompleted: StoredResult;
  /** The true result of a call that had been closed as interrupted. */
  LateResultReceived: StoredResult;
  TodosWritten: { items: Todo[] };
}

export type ConversationEvent = EventOf<ConversationEventData>;
export type RecordedEvent = Recorded<ConversationEvent>;
