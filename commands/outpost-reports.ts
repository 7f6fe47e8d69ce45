import { completeCall, streamOutput } from "../domain/conversation/decide-turn.ts";
import { openCall } from "../domain/conversation/state.ts";
import { AnimaError } from "../domain/errors.ts";
import { outpostActor } from "../domain/event.ts";
import { LIMITS } from "../domain/limits.ts";
import type { CallRef } from "../domain/outpost/protocol.ts";
import { clip } from "../domain/text.ts";
import { findTool } from "../domain/tools/catalogue.ts";
import type { Bytes, FileEdit, ToolResult } from "../domain/tools/result.ts";
import type { Conversation } from "./conversation.ts";
import type { Services } from "./services.ts";

/** An outpost speaks only for the calls that were meant for it. One for a deleted conversation is simply dropped. */
function withOwnCall<T>(
  services: Services,
  instanceId: string,
  { conversationId, callId }: CallRef,
  work: (conversation: Conversation) => T | Promise<T>,
): Promise<T | undefined> {
  return services.conversations.use(conversationId, (conversation) => {
    const { state } = conversation;
    if (conversation.isEmpty || state.deleted) return undefined;
    const call = openCall(state, callId);
    if (state.outpostInstanceId !== instanceId || (call && findTool(call.name)?.place === "habitat")) {
      throw new AnimaError("FORBIDDEN", "That call was not meant for this outpost.");
    }
    return work(conversation);
  });
}

export async function recordOutput(
  services: Services,
  instanceId: string,
  call: CallRef,
  offset: number,
  text: string,
) {
  await withOwnCall(services, instanceId, call, (conversation) => {
    // The probe caps live output and says so; this only keeps a faulty one from filling the log.
    if ((openCall(conversation.state, call.callId)?.streamed ?? 0) > 2 * LIMITS.liveOutputBytes) return;
    conversation.record(outpostActor(instanceId), ...streamOutput(conversation.state, call.callId, offset, text));
  });
}

export async function recordResult(
  services: Services,
  instanceId: string,
  call: CallRef,
  { rules = [], ...reported }: ToolResult,
) {
  const { callId } = call;
  await withOwnCall(services, instanceId, call, async (conversation) => {
    if (!openCall(conversation.state, callId) && !conversation.interrupted.has(callId)) return;
    const result = { ...reported, output: clip(reported.output, 2 * LIMITS.toolOutputBytes) || "(no output)" };
    if (result.edits)
      result.edits = await Promise.all(result.edits.map((edit) => storeEdit(services, conversation, edit)));
    const actor = outpostActor(instanceId);
    for (const rule of rules) {
      if (!conversation.knowledge.attachedRules.has(rule.id))
        conversation.record(actor, { type: "RuleAttached", data: rule });
    }
    const { needsApproval, data: _, ...stored } = result;
    if (!conversation.interrupted.has(callId))
      conversation.record(actor, ...completeCall(conversation.state, callId, result));
    else if (!result.interrupted && !needsApproval) {
      conversation.record(actor, { type: "LateResultReceived", data: { callId, ...stored } });
    }
  });
}

async function storeEdit({ blobs }: Services, { stream }: Conversation, edit: FileEdit): Promise<FileEdit> {
  if (edit.kind === "move") return edit;
  const store = async (bytes: Bytes): Promise<Bytes> =>
    "base64" in bytes && bytes.base64.length > LIMITS.inlineBytes
      ? { blob: await blobs.put(stream, Buffer.from(bytes.base64, "base64")) }
      : bytes;
  return { ...edit, removed: await store(edit.removed), inserted: await store(edit.inserted) };
}

/** Which of the calls that a probe is still running have lost their turn. */
export async function unwantedCalls(services: Services, instanceId: string, running: CallRef[]): Promise<CallRef[]> {
  const unwanted: CallRef[] = [];
  for (const call of running) {
    const wanted = await services.conversations.use(
      call.conversationId,
      ({ state }) =>
        state.outpostInstanceId === instanceId && !!openCall(state, call.callId) && !state.turn?.cancelling,
    );
    if (!wanted) unwanted.push(call);
  }
  return unwanted;
}
