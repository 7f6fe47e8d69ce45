import { openCall } from "../../domain/conversation/state.ts";
import { AGENT } from "../../domain/event.ts";
import type { ToolCall } from "../../domain/outpost/protocol.ts";
import type { Conversation } from "../conversation.ts";
import type { OutpostLink, Services } from "../services.ts";
import type { CallContext } from "./habitat-tools.ts";

export async function awaitOutpost({ services, conversation, signal }: CallContext, instanceId: string): Promise<void> {
  if (!conversation.state.turn?.awaitingOutpost) conversation.record(AGENT, { type: "OutpostAwaited", data: {} });
  await services.links.untilOnline(instanceId, signal);
  if (!signal.aborted) noteReturn(conversation);
}

export function noteReturn(conversation: Conversation): void {
  if (conversation.state.turn?.awaitingOutpost) conversation.record(AGENT, { type: "OutpostReturned", data: {} });
}

/** Sends a call whose events are durable, and waits for the outpost's answer or the end of the link. */
export async function deliver(
  context: CallContext,
  link: OutpostLink,
  target: Pick<ToolCall, "workspaceRoot" | "mcp">,
): Promise<void> {
  const { conversation, callId, signal } = context;
  const call = openCall(conversation.state, callId);
  if (!call || call.approval) return;
  const { name, args, approved, dispatchedTo } = call;
  link.send({
    type: "call",
    conversationId: conversation.id,
    callId,
    ...target,
    name,
    args,
    mode: conversation.state.mode,
    approved,
    knownRules: [...conversation.knowledge.attachedRules.keys()],
    ...(dispatchedTo && dispatchedTo !== link.bootId && { recoverOnly: true }),
  });
  const answered = () => {
    const now = openCall(conversation.state, callId);
    return !now || !!now.approval;
  };
  await conversation.until(answered, signal, link.closed);
}

/** Long enough for a command to be sent TERM and then KILL, and to report what it printed. */
const CANCEL_GRACE_MS = 4000;

/** Stops what the outpost is running for a cancelled turn, and gives it a moment to say what became of each call. */
export async function recallCalls({ links }: Services, conversation: Conversation): Promise<void> {
  const calls = () => conversation.state.turn?.calls ?? [];
  const link = links.get(conversation.state.outpostInstanceId ?? "");
  if (!link) return;
  await conversation.durable();
  for (const { callId } of calls()) link.send({ type: "cancel", conversationId: conversation.id, callId });
  const settled = () => calls().every(({ dispatchedTo }) => dispatchedTo !== link.bootId);
  await conversation.until(settled, link.closed, AbortSignal.timeout(CANCEL_GRACE_MS));
}
