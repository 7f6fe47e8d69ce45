import { completeCall, requestApproval } from "../../domain/conversation/decide-turn.ts";
import { type OpenCall, openCall } from "../../domain/conversation/state.ts";
import { AGENT } from "../../domain/event.ts";
import { judge } from "../../domain/permissions/policy.ts";
import { findTool } from "../../domain/tools/catalogue.ts";
import { parseInput, type ToolContract } from "../../domain/tools/contract.ts";
import { failure, type ToolResult } from "../../domain/tools/result.ts";
import type { Conversation } from "../conversation.ts";
import type { Services } from "../services.ts";
import { awaitOutpost, deliver } from "./delivery.ts";
import { type CallContext, HABITAT_TOOLS } from "./habitat-tools.ts";
import { offeredTools } from "./prompt.ts";

const isRead = ({ name }: OpenCall): boolean => findTool(name)?.effect === "read";

/** Runs the next open call, or the next run of read-only calls side by side. */
export async function runNextCalls(services: Services, conversation: Conversation, signal: AbortSignal): Promise<void> {
  const calls = conversation.state.turn?.calls ?? [];
  const firstWrite = calls.findIndex((call) => !isRead(call));
  const next = firstWrite < 0 ? calls : calls.slice(0, Math.max(1, firstWrite));
  await Promise.all(next.map(({ callId }) => runCall({ services, conversation, callId, signal })));
}

/** Each pass reads the call's state afresh and moves it one stage on, so a restart resumes at any stage. */
async function runCall(context: CallContext): Promise<void> {
  const { conversation, callId, signal } = context;
  const current = () => openCall(conversation.state, callId);
  const waitsForUser = () => !!(current()?.approval ?? current()?.question);
  for (let call = current(); call && !signal.aborted; call = current()) {
    if (waitsForUser()) {
      await conversation.until(() => !waitsForUser(), signal);
      continue;
    }
    const result = await advance(context, call);
    if (result) conversation.record(AGENT, ...completeCall(conversation.state, callId, result));
  }
}

async function advance(context: CallContext, call: OpenCall): Promise<ToolResult | undefined> {
  const offered = offeredTools(context.conversation.state);
  const tool = offered.find(({ name }) => name === call.name);
  if (!tool) {
    const reason = findTool(call.name) ? "This conversation has no workspace, so there" : "There";
    return failure(
      `${reason} is no tool named ${call.name}. The tools are: ${offered.map(({ name }) => name).join(", ")}.`,
    );
  }
  const parsed = parseInput(tool, call.args);
  if (!parsed.ok) return failure(parsed.problem);
  const run = HABITAT_TOOLS.get(tool.name);
  return run ? run(parsed.input, context) : advanceOnOutpost(context, call, tool, parsed.input);
}

async function advanceOnOutpost(
  context: CallContext,
  call: OpenCall,
  tool: ToolContract,
  input: unknown,
): Promise<ToolResult | undefined> {
  const { services, conversation, callId } = context;
  const { outpostInstanceId, workspace } = conversation.state;
  if (!outpostInstanceId || !workspace) return failure("This conversation has no workspace.");
  const hasEffects = tool.effect !== "read";
  let allowedBy = `user:${call.approvedBy}`;
  if (hasEffects && !call.dispatchedTo) {
    const grants = await services.outposts.use(outpostInstanceId, (outpost) => outpost.grantsFor(workspace.root));
    const judgement = judge({ tool, input, mode: conversation.state.mode, grants, rules: services.rules() });
    if (judgement.verdict === "deny") return failure(judgement.reason);
    if (!call.approvedBy) {
      if (judgement.verdict === "ask") {
        const approval = { reason: judgement.reason, grants: judgement.grants };
        conversation.record(AGENT, ...requestApproval(conversation.state, callId, approval));
        return;
      }
      allowedBy = judgement.by;
    }
  }
  const link = services.links.get(outpostInstanceId);
  if (!link) return void (await awaitOutpost(context, outpostInstanceId));
  if (context.signal.aborted) return;
  if (conversation.state.turn?.awaitingOutpost) conversation.record(AGENT, { type: "OutpostReturned", data: {} });
  const first = hasEffects && !call.dispatchedTo;
  if (first)
    conversation.record(AGENT, { type: "ToolCallDispatched", data: { callId, bootId: link.bootId, allowedBy } });
  await conversation.durable();
  if (context.signal.aborted) return first ? failure("Not run: the turn was stopped first.") : undefined;
  await deliver(context, link, workspace.root);
}
