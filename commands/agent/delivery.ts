import { checkoutRoot } from "../../domain/conversation/events.ts";
import { openCall } from "../../domain/conversation/state.ts";
import { AGENT } from "../../domain/event.ts";
import type { OutpostMessage } from "../../domain/outpost/protocol.ts";
import { findTool } from "../../domain/tools/catalogue.ts";
import { isLspTool } from "../../domain/tools/lsp.ts";
import { terminalRun } from "../../domain/tools/terminal.ts";
import type { Conversation } from "../conversation.ts";
import type { OutpostLink, Services } from "../services.ts";
import type { CallContext } from "./habitat-tools.ts";
import { offeredTools } from "./tools.ts";

export async function awaitOutpost({ services, conversation, signal }: CallContext, instanceId: string): Promise<void> {
  if (!conversation.state.turn?.awaitingOutpost) conversation.record(AGENT, { type: "OutpostAwaited", data: {} });
  await services.links.untilOnline(instanceId, signal);
  if (!signal.aborted) noteReturn(conversation);
}

export function noteReturn(conversation: Conversation): void {
  if (conversation.state.turn?.awaitingOutpost) conversation.record(AGENT, { type: "OutpostReturned", data: {} });
}

async function permitsFor(services: Services, { state }: Conversation, callId: string) {
  const { outpostInstanceId, workspace } = state;
  const name = openCall(state, callId)?.name ?? "";
  if (!outpostInstanceId || !workspace || !(findTool(name)?.effect === "edit" || isLspTool(name))) return undefined;
  const held = await services.outposts.use(outpostInstanceId, (outpost) => outpost.grantsFor(checkoutRoot(workspace)));
  const grants = held.filter(({ tool }) => tool === terminalRun.name).map(({ tool, pattern }) => ({ tool, pattern }));
  return { grants, rules: services.rules() };
}

/** The message that has this probe process run the call, unless the call is no longer wanted. */
export async function toolCallFor(
  services: Services,
  conversation: Conversation,
  callId: string,
  bootId: string,
): Promise<OutpostMessage | undefined> {
  const permits = await permitsFor(services, conversation, callId);
  const { workspace, mode, turn } = conversation.state;
  const call = openCall(conversation.state, callId);
  if (!call || call.approval || !workspace || turn?.cancelling) return undefined;
  const { name, args, approved, dispatchedTo } = call;
  return {
    type: "call",
    conversationId: conversation.id,
    callId,
    workspaceRoot: workspace.root,
    mcp: offeredTools(conversation).find((tool) => tool.name === name)?.mcp,
    name,
    args,
    mode,
    approved,
    permits,
    knownRules: [...conversation.knowledge.attachedRules.keys()],
    ...(dispatchedTo && dispatchedTo !== bootId && { recoverOnly: true }),
  };
}

/** Sends a call whose events are durable, and waits for the outpost's answer or the end of the link. */
export async function deliver(
  { services, conversation, callId, signal }: CallContext,
  link: OutpostLink,
): Promise<void> {
  const message = await toolCallFor(services, conversation, callId, link.bootId);
  if (!message) return;
  link.send(message);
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
  const link = await links.find(conversation.state.outpostInstanceId ?? "");
  if (!link) return;
  await conversation.durable();
  for (const { callId } of calls()) link.send({ type: "cancel", conversationId: conversation.id, callId });
  const settled = () => calls().every(({ dispatchedTo }) => dispatchedTo !== link.bootId);
  await conversation.until(settled, link.closed, AbortSignal.timeout(CANCEL_GRACE_MS));
}
