import type { ToolResult } from "../tools/result.ts";
import type { Approval, ConversationEvent, TurnOutcome } from "./events.ts";
import { type ConversationState, type OpenCall, openCall } from "./state.ts";

// The agent and the outposts report facts, which cannot be refused: a report that is stale or repeated gives no events.

export function completeCall(state: ConversationState, callId: string, result: ToolResult): ConversationEvent[] {
  const call = openCall(state, callId);
  if (!call) return [];
  const { needsApproval, notice, data: _, ...stored } = result;
  if (!needsApproval) {
    const completed = { type: "ToolCallCompleted", data: { callId, ...stored } } as const;
    return notice ? [completed, { type: "NoticeAdded", data: { audience: "user", text: notice } }] : [completed];
  }
  if (call.approved.includes(needsApproval.subject)) return [];
  return requestApproval(state, callId, { ...needsApproval, grants: needsApproval.grants ?? [] });
}

export function requestApproval(state: ConversationState, callId: string, approval: Approval): ConversationEvent[] {
  const call = openCall(state, callId);
  if (!call || call.approval) return [];
  if (!state.turn?.unattended) return [{ type: "ApprovalRequested", data: { callId, ...approval } }];
  const output = `Denied: this needs approval, and there is nobody to ask. Run with --mode auto to allow it. (${approval.reason})`;
  return completeCall(state, callId, { ok: false, output, denied: true });
}

/** `offset` says where `text` starts in the call's live output, so that a repeated piece is stored once. */
export function streamOutput(
  state: ConversationState,
  callId: string,
  offset: number,
  text: string,
): ConversationEvent[] {
  const call = openCall(state, callId);
  const fresh = call && text.slice(Math.max(0, call.streamed - offset));
  return fresh ? [{ type: "ToolOutputStreamed", data: { callId, text: fresh } }] : [];
}

function unfinished({ callId, dispatchedTo, delegated }: OpenCall): ConversationEvent {
  const data =
    dispatchedTo || delegated
      ? {
          callId,
          ok: false,
          output: "Interrupted: the outcome is unknown. Check before repeating it.",
          interrupted: true as const,
        }
      : { callId, ok: false, output: "Not run: the turn ended first." };
  return { type: "ToolCallCompleted", data };
}

export interface Ending {
  outcome: TurnOutcome;
  error?: string;
  /** For the turn that a queued message would start. */
  nextTurnId: string;
}

/** However a turn ends, its request is closed and every call has a result, so the next request is valid. */
export function endTurn(state: ConversationState, { outcome, error, nextTurnId }: Ending): ConversationEvent[] {
  const { turn } = state;
  if (!turn) return [];
  if (outcome === "completed" && (turn.owesAnswer || turn.requesting || turn.compaction || turn.calls.length > 0))
    return [];
  const events: ConversationEvent[] = [];
  if (turn.requesting) {
    const data = outcome === "cancelled" ? { reason: "Stopped.", kept: true as const } : { reason: error ?? "Failed." };
    events.push({ type: "ModelAbandoned", data });
  }
  events.push(...turn.calls.map(unfinished));
  events.push({ type: "TurnEnded", data: { turnId: turn.id, outcome, ...(error && { error }), usage: turn.usage } });
  const [next] = state.queue;
  if (next && outcome === "completed") {
    const { unattended, ...message } = next;
    events.push(
      { type: "MessageSent", data: message },
      { type: "TurnStarted", data: { turnId: nextTurnId, ...(unattended && { unattended }) } },
    );
  }
  return events;
}
