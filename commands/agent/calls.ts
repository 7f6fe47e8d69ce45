import { completeCall, requestApproval } from "../../domain/conversation/decide-turn.ts";
import { checkoutRoot } from "../../domain/conversation/events.ts";
import { type OpenCall, openCall } from "../../domain/conversation/state.ts";
import { AnimaError } from "../../domain/errors.ts";
import { AGENT } from "../../domain/event.ts";
import { judge } from "../../domain/permissions/policy.ts";
import { findTool } from "../../domain/tools/catalogue.ts";
import { parseInput, type ToolContract } from "../../domain/tools/contract.ts";
import { subagentRun } from "../../domain/tools/knowledge.ts";
import { capOutput, failure, type ToolResult } from "../../domain/tools/result.ts";
import type { Conversation } from "../conversation.ts";
import type { Services } from "../services.ts";
import { isTrusted } from "../toolsets/mcp-servers.ts";
import { awaitOutpost, deliver, noteReturn } from "./delivery.ts";
import { type CallContext, HABITAT_TOOLS } from "./habitat-tools.ts";
import { MAX_SUBAGENTS_AT_ONCE } from "./subagents/run.ts";
import { offeredTools } from "./tools.ts";

const isRead = ({ name }: OpenCall): boolean => findTool(name)?.effect === "read";
const isSubagent = ({ name }: OpenCall): boolean => name === subagentRun.name;

/** Runs the next open call, or the next run of reads and subagents side by side. */
export async function runNextCalls(services: Services, conversation: Conversation, signal: AbortSignal): Promise<void> {
  const calls = conversation.state.turn?.calls ?? [];
  const firstWrite = calls.findIndex((call) => !isRead(call) && !isSubagent(call));
  const next = firstWrite < 0 ? calls : calls.slice(0, Math.max(1, firstWrite));
  const run = ({ callId }: OpenCall) => runCall({ services, conversation, callId, signal });
  const subagents = next.filter(isSubagent).values();
  const lane = async () => {
    for (const call of subagents) await run(call);
  };
  await Promise.all([
    ...next.filter((call) => !isSubagent(call)).map(run),
    ...Array.from({ length: MAX_SUBAGENTS_AT_ONCE }, lane),
  ]);
}

/** Each pass reads the call's state afresh and moves it one stage on, so a restart resumes at any stage. */
async function runCall(context: CallContext): Promise<void> {
  const { conversation, callId, signal } = context;
  const current = () => openCall(conversation.state, callId);
  // An approval that a subagent needs is its own to wait for.
  const waitsForUser = () => !!(current()?.approval ?? current()?.question) && !current()?.approval?.via;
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
  const offered = offeredTools(context.conversation);
  const tool = offered.find(({ name }) => name === call.name);
  if (!tool) {
    const reason =
      findTool(call.name) && !context.conversation.state.workspace
        ? "This conversation has no workspace, so there"
        : "There";
    return failure(
      `${reason} is no tool named ${call.name}. The tools are: ${offered.map(({ name }) => name).join(", ")}.`,
    );
  }
  const parsed = parseInput(tool, call.args);
  if (!parsed.ok) return failure(parsed.problem);
  const run = HABITAT_TOOLS.get(tool.name);
  if (!run) return advanceOnOutpost(context, call, tool, parsed.input);
  try {
    const result = await run(parsed.input, context);
    return result && { ...result, output: capOutput(result.output) };
  } catch (error) {
    if (!(error instanceof AnimaError) || error.code === "STORAGE_ERROR" || context.conversation.broken) throw error;
    const instanceId = context.conversation.state.outpostInstanceId;
    if (error.code !== "OUTPOST_OFFLINE" || !instanceId || (await context.services.links.find(instanceId)))
      return failure(error.message);
    await awaitOutpost(context, instanceId);
  }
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
    const grants = await services.outposts.use(outpostInstanceId, (outpost) =>
      outpost.grantsFor(checkoutRoot(workspace)),
    );
    const judgement = judge({ tool, input, mode: conversation.state.mode, grants, rules: services.rules() });
    if (judgement.verdict === "deny") return { ...failure(judgement.reason), denied: true };
    if (!call.approvedBy) {
      if (judgement.verdict === "ask") {
        const approval = { reason: judgement.reason, grants: judgement.grants };
        conversation.record(AGENT, ...requestApproval(conversation.state, callId, approval));
        return;
      }
      allowedBy = judgement.by;
    }
  }
  const place = { instanceId: outpostInstanceId, workspaceRoot: workspace.root };
  if (tool.mcp && !(await isTrusted(services, place, tool.mcp))) {
    const outcome = call.dispatchedTo ? "Its outcome is unknown" : "Not run";
    return failure(`${outcome}: the user no longer trusts the MCP server "${tool.mcp.server}" as it was defined.`);
  }
  const link = await services.links.find(outpostInstanceId);
  if (!link) return void (await awaitOutpost(context, outpostInstanceId));
  if (context.signal.aborted || !openCall(conversation.state, callId)) return;
  noteReturn(conversation);
  const first = hasEffects && !call.dispatchedTo;
  if (first)
    conversation.record(AGENT, { type: "ToolCallDispatched", data: { callId, bootId: link.bootId, allowedBy } });
  await conversation.durable();
  if (context.signal.aborted) return first ? failure("Not run: the turn was stopped first.") : undefined;
  await deliver(context, link);
}
