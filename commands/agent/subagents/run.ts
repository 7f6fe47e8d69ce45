import type { Delegation } from "../../../domain/conversation/events.ts";
import { exists, openCall } from "../../../domain/conversation/state.ts";
import { AnimaError } from "../../../domain/errors.ts";
import { AGENT } from "../../../domain/event.ts";
import type { ToolResult } from "../../../domain/tools/result.ts";
import type { Conversation } from "../../conversation.ts";
import { newId } from "../../ids.ts";
import { agentsOf, bodyOf, describeAll } from "../../project/assets.ts";
import type { CallContext } from "../habitat-tools.ts";
import { finishSubagent, subagentId } from "./finish.ts";

export const MAX_SUBAGENTS_AT_ONCE = 4;
const DEFAULT_MAX_STEPS = 100;

function begin(parent: Conversation, child: Conversation, callId: string, delegation: Delegation, goal: string): void {
  const { outpostInstanceId, workspace, mode, model, effort, turn } = parent.state;
  const place = { outpostInstanceId, workspace, parent: { id: parent.id, callId } };
  child.execute(AGENT, { type: "Create", platform: "subagent", ...place, mode, model, effort });
  child.record(AGENT, { type: "Delegated", data: delegation });
  child.execute(AGENT, { type: "SetTitle", title: `${delegation.name}: ${goal}` });
  child.execute(AGENT, {
    type: "SendMessage",
    message: { requestId: callId, text: goal },
    turnId: newId(),
    unattended: turn?.unattended,
  });
}

/** The child follows its parent's mode, and what it needs approved is shown on the parent's call. */
function mirror(parent: Conversation, child: Conversation, callId: string): void {
  const call = openCall(parent.state, callId);
  if (!call || parent.broken || child.broken || !exists(child.state)) return;
  if (child.state.mode !== parent.state.mode) {
    child.record(AGENT, { type: "SettingsChanged", data: { mode: parent.state.mode } });
    return;
  }
  const waiting = child.state.turn?.calls.find(({ approval }) => approval);
  if (waiting?.callId === call.approval?.via?.callId) return;
  if (call.approval) parent.record(AGENT, { type: "ApprovalWithdrawn", data: { callId } });
  else if (waiting?.approval) {
    const { reason, grants } = waiting.approval;
    const via = { conversationId: child.id, callId: waiting.callId, name: waiting.name, args: waiting.args };
    parent.record(AGENT, { type: "ApprovalRequested", data: { callId, reason, grants, via } });
  }
}

/** After a crash this finds the child that it began, and goes on waiting for it. */
export async function runSubagent(
  input: { agent?: string; goal?: string },
  context: CallContext,
): Promise<ToolResult | undefined> {
  const { services, conversation: parent, callId, signal } = context;
  const agents = agentsOf(parent);
  if (!input.agent) return { ok: true, output: describeAll(agents) };
  const id = subagentId(parent, callId);
  await services.conversations.use(id, async (child) => {
    if (child.isEmpty) {
      const agent = agents.find(({ name }) => name === input.agent);
      const goal = input.goal?.trim();
      if (!agent)
        throw new AnimaError(
          "BAD_INPUT",
          `There is no agent named ${input.agent}. The agents are:\n${describeAll(agents)}`,
        );
      if (!goal) throw new AnimaError("BAD_INPUT", "Give the subagent a `goal`. It sees nothing of this conversation.");
      const { name, tools, deniedTools, maxSteps = DEFAULT_MAX_STEPS } = agent;
      const { content: prompt } = await bodyOf(services, parent, "agent", agent);
      await parent.durable();
      if (signal.aborted) return;
      begin(parent, child, callId, { name, prompt, tools, deniedTools, maxSteps }, goal);
      // A client that hears of the child must find it.
      await child.durable();
    }
    if (!parent.knowledge.subagents.has(callId)) {
      parent.record(AGENT, { type: "SubagentStarted", data: { callId, conversationId: id, agent: input.agent ?? "" } });
    }
    services.turns.wake(child.id);
    // Not from inside the other's `record`, whose caller may have more to record.
    const sync = () => queueMicrotask(() => signal.aborted || mirror(parent, child, callId));
    const stops = [parent.onChange(sync), child.onChange(sync)];
    sync();
    await child.until(() => !child.state.turn, signal).finally(() => stops.map((stop) => stop()));
  });
  return signal.aborted ? undefined : finishSubagent(services, parent, callId);
}
