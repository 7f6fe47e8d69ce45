import { accept, type Decision, reject } from "../decision.ts";
import { LIMITS } from "../limits.ts";
import { worktreeRemoved } from "../outpost/worktrees.ts";
import { byteLength, clip } from "../text.ts";
import type { ApprovalDecision, ConversationEvent, ConversationEventData, Settings, UserMessage } from "./events.ts";
import { type ConversationState, exists, openCall } from "./state.ts";

/** What people ask of a conversation. What the agent and outposts report is decided in `decide-turn.ts`. */
export type Command =
  | ({ type: "Create" } & ConversationEventData["ConversationCreated"])
  | { type: "SendMessage"; message: UserMessage; turnId: string; queue?: boolean; unattended?: boolean }
  | { type: "UnqueueMessage"; requestId: string }
  | { type: "ResumeTurn"; turnId: string; afterAnswer: boolean }
  | { type: "CancelTurn"; turnId?: string }
  | { type: "ResolveApproval"; callId: string; decision: ApprovalDecision; feedback?: string }
  | { type: "AnswerQuestion"; callId: string; answer: string }
  | { type: "ChangeSettings"; settings: Partial<Settings> }
  | { type: "Compact"; turnId: string; focus?: string }
  | { type: "SetTitle"; title: string }
  | { type: "Archive"; archived: boolean };

type Outcome = Decision<ConversationEvent>;

export const NOT_FOUND = reject("NOT_FOUND", "There is no such conversation.");
export const TURN_RUNNING = reject("CONFLICT", "A turn is running. Stop it, or wait for it to end.");

export const DELEGATED = reject(
  "CONFLICT",
  "A subagent works only for its parent, with the parent's settings. Go on in the parent, or fork this conversation.",
);

export const oneLineTitle = (text: string): string => clip(text.trim().replace(/\s+/g, " "), 120);

const completed = (callId: string, ok: boolean, output: string): ConversationEvent => ({
  type: "ToolCallCompleted",
  data: { callId, ok, output: clip(output, LIMITS.toolOutputBytes) },
});

/** Settings of its own, or a turn that its parent does not wait for, would be outside the parent's rights and cost. */
function escapesParent({ parent, turn }: ConversationState, command: Command): boolean {
  if (!parent) return false;
  if (command.type === "SendMessage") return !turn && command.message.requestId !== parent.callId;
  return command.type === "ChangeSettings" || (!turn && (command.type === "ResumeTurn" || command.type === "Compact"));
}

export function decide(state: ConversationState, command: Command): Outcome {
  if (command.type === "Create") {
    const { type: _, ...data } = command;
    if (state.headPos > 0) return reject("CONFLICT", "That conversation exists already.");
    return accept({ type: "ConversationCreated", data });
  }
  if (!exists(state)) return NOT_FOUND;
  if (escapesParent(state, command)) return DELEGATED;
  const worktree = state.workspace?.worktree;
  if (worktree?.removed && (command.type === "SendMessage" || command.type === "ResumeTurn")) {
    return reject("CONFLICT", worktreeRemoved(worktree));
  }
  switch (command.type) {
    case "SendMessage":
      return sendMessage(state, command);
    case "UnqueueMessage": {
      const { requestId } = command;
      if (state.queue.some((message) => message.requestId === requestId)) {
        return accept({ type: "MessageUnqueued", data: { requestId } });
      }
      return reject("CONFLICT", "That message is no longer waiting in the queue.");
    }
    case "ResumeTurn": {
      if (state.turn) return TURN_RUNNING;
      // Providers refuse a request that ends with the model's own words.
      const goOn: ConversationEvent[] = command.afterAnswer
        ? [{ type: "NoticeAdded", data: { audience: "model", text: "You were stopped. The user asks you to go on." } }]
        : [];
      return accept(...unarchive(state), ...goOn, { type: "TurnStarted", data: { turnId: command.turnId } });
    }
    case "CancelTurn": {
      const { turn } = state;
      // A cancel that arrives late must not stop the following turn.
      if (!turn || turn.cancelling || (command.turnId ?? turn.id) !== turn.id) return accept();
      return accept({ type: "CancelRequested", data: { turnId: turn.id } });
    }
    case "ResolveApproval": {
      const { callId, decision, feedback } = command;
      if (!openCall(state, callId)?.approval) return reject("CONFLICT", "That call is not waiting for approval.");
      const resolved: ConversationEvent = { type: "ApprovalResolved", data: { callId, decision } };
      if (decision !== "deny") return accept(resolved);
      const advice = feedback?.trim() ? `They said: ${feedback}` : "Do not try it another way; ask if you are stuck.";
      return accept(resolved, completed(callId, false, `The user denied this call. ${advice}`));
    }
    case "AnswerQuestion":
      if (!openCall(state, command.callId)?.question) return reject("CONFLICT", "That question is not open.");
      if (!command.answer.trim()) return reject("BAD_INPUT", "The answer is empty.");
      if (byteLength(command.answer) > LIMITS.toolOutputBytes) {
        return reject("BAD_INPUT", `An answer may have ${LIMITS.toolOutputBytes / 1024} KiB. Send more as a message.`);
      }
      return accept(completed(command.callId, true, command.answer));
    case "Compact": {
      const focus = clip(command.focus?.trim() ?? "", 2000);
      const requested: ConversationEvent = {
        type: "CompactionRequested",
        data: { cause: "user", ...(focus && { focus }) },
      };
      if (state.turn) return state.turn.compaction ? accept() : accept(requested);
      return accept<ConversationEvent>(
        { type: "TurnStarted", data: { turnId: command.turnId, onlyToCompact: true } },
        requested,
      );
    }
    case "ChangeSettings": {
      if ((command.settings.spendingCap ?? 1) <= 0)
        return reject("BAD_INPUT", "A spending cap is more than 0, or null.");
      const changed = Object.entries(command.settings).filter(
        ([key, value]) => value !== undefined && state[key as keyof Settings] !== value,
      );
      return changed.length > 0 ? accept({ type: "SettingsChanged", data: Object.fromEntries(changed) }) : accept();
    }
    case "SetTitle": {
      const title = oneLineTitle(command.title);
      if (!title) return reject("BAD_INPUT", "The title is empty.");
      return title === state.title ? accept() : accept({ type: "TitleSet", data: { title } });
    }
    case "Archive": {
      const { archived } = command;
      return archived === state.archived ? accept() : accept({ type: "ConversationArchived", data: { archived } });
    }
  }
}

/** Writing in an archived conversation brings it back, so that no turn runs out of sight. */
const unarchive = (state: ConversationState): ConversationEvent[] =>
  state.archived ? [{ type: "ConversationArchived", data: { archived: false } }] : [];

const MAX_QUEUED = 100;

function sendMessage(state: ConversationState, command: Extract<Command, { type: "SendMessage" }>): Outcome {
  const { message, turnId, queue, unattended } = command;
  if (!message.text.trim() && !message.images?.length) return reject("BAD_INPUT", "The message is empty.");
  if (!message.requestId || message.requestId.length > 200)
    return reject("BAD_INPUT", "requestId has 1 to 200 characters.");
  if (byteLength(JSON.stringify(message)) > LIMITS.messageBytes) {
    const limit = LIMITS.messageBytes / 1024;
    return reject("BAD_INPUT", `The message is over the limit of ${limit} KiB. Save it as a file and name the file.`);
  }
  const events = unarchive(state);
  const sent: ConversationEvent = { type: "MessageSent", data: message };
  if (!state.turn) {
    return accept(...events, sent, { type: "TurnStarted", data: { turnId, ...(unattended && { unattended }) } });
  }
  if (queue) {
    if (state.queue.length >= MAX_QUEUED) return reject("BAD_INPUT", `${MAX_QUEUED} messages are queued already.`);
    return accept(...events, { type: "MessageQueued", data: { ...message, ...(unattended && { unattended }) } });
  }
  const asking = state.turn.calls.find((call) => call.question);
  if (asking) events.push(completed(asking.callId, true, `The user replied: ${message.text}`));
  return accept(...events, sent);
}
