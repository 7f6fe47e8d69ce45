import { hash } from "node:crypto";
import { blobsOf } from "../../../domain/conversation/blobs.ts";
import { completeCall } from "../../../domain/conversation/decide-turn.ts";
import { exists, type OpenCall } from "../../../domain/conversation/state.ts";
import { AGENT } from "../../../domain/event.ts";
import { LIMITS } from "../../../domain/limits.ts";
import { clip, clipBytes } from "../../../domain/text.ts";
import { subagentRun } from "../../../domain/tools/knowledge.ts";
import type { FileEdit, ToolResult } from "../../../domain/tools/result.ts";
import type { Conversation } from "../../conversation.ts";
import { cancelTurn } from "../../conversation-commands.ts";
import type { Services } from "../../services.ts";

/** It follows from the call, so no crash can lose it. */
export const subagentId = (parent: Conversation, callId: string): string =>
  hash("sha256", `${parent.id} ${callId}`).slice(0, 16);

const fits = (edits: FileEdit[]): boolean => Buffer.byteLength(JSON.stringify(edits)) < 0.8 * LIMITS.appendBytes;

function report({ history, knowledge, ledger, state }: Conversation): ToolResult {
  if (!exists(state)) return { ok: false, output: "The subagent's conversation was deleted." };
  const answer = history.messages.findLast((message) => message.role === "assistant");
  const text = answer?.parts
    .map((part) => (part.type === "text" ? part.text : ""))
    .join("")
    .trim();
  const { outcome, error } = knowledge.lastTurn ?? {};
  const ending = outcome === "completed" ? "" : `The subagent did not finish: ${error ?? "it was stopped."}\n\n`;
  const result = {
    ok: outcome === "completed",
    output: clipBytes(ending + (text || "It gave no report."), LIMITS.toolOutputBytes),
  };
  // The parent takes over the edits, so that its own undo covers them.
  const whole = ledger.inEffectSince(0).flatMap(({ edits }) => edits);
  const edits = [whole, whole.map((edit) => (edit.kind === "content" ? { ...edit, diff: "" } : edit))].find(fits);
  if (!edits)
    return {
      ...result,
      output: `${result.output}\n\nIts edits are too many for this conversation's undo; its own covers them.`,
    };
  return { ...result, ...(edits.length > 0 && { edits }) };
}

/** Adds an ended subagent's cost to its parent, once, and gives the result of the call that started it. */
export function finishSubagent(services: Services, parent: Conversation, callId: string): Promise<ToolResult> {
  const id = subagentId(parent, callId);
  return services.conversations.use(id, async (child) => {
    await child.durable();
    const result = report(child);
    const blobs = blobsOf({ type: "ToolCallCompleted", data: { callId, ...result } });
    if (blobs.length > 0) await services.blobs.link(parent.stream, new Set(blobs));
    if (!parent.knowledge.subagents.get(callId)?.finished) {
      const commands = child.ledger.commands.slice(0, 100).map(({ command }) => clip(command, 500));
      parent.record(AGENT, {
        type: "SubagentFinished",
        data: { callId, conversationId: id, usage: child.state.usage, commands },
      });
    }
    return result;
  });
}

/** For a turn that is ending early: no subagent outlives it, and what each spent and changed is kept. */
export async function stopSubagents(services: Services, parent: Conversation): Promise<void> {
  const stop = async ({ callId }: OpenCall) => {
    const id = subagentId(parent, callId);
    const { state } = await services.conversations.use(id, (child) => child);
    if (!exists(state)) return;
    if (state.turn) await cancelTurn(services, AGENT, id);
    const result = await finishSubagent(services, parent, callId);
    parent.record(AGENT, ...completeCall(parent.state, callId, result));
  };
  await Promise.all((parent.state.turn?.calls ?? []).filter(({ name }) => name === subagentRun.name).map(stop));
}
