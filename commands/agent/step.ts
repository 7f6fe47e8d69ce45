import { isDeepStrictEqual } from "node:util";
import { Coalescer } from "../../domain/coalesce.ts";
import { AGENT } from "../../domain/event.ts";
import { clip } from "../../domain/text.ts";
import type { Conversation } from "../conversation.ts";
import type { Services } from "../services.ts";
import { refreshMcpTools } from "../toolsets/mcp-tools.ts";
import { answerEvents } from "./answer.ts";
import { isNearlyFull, MAX_COMPACTIONS } from "./compaction.ts";
import { ModelError } from "./model/port.ts";
import { withRetries } from "./model-errors.ts";
import { systemPrompt } from "./prompt.ts";
import { assertWithinCap } from "./spending.ts";
import { offeredTools, specOf } from "./tools.ts";

/** The history changed between building a request and recording it, so the record would not rebuild it. */
class Outdated extends Error {}

/** Records whatever shapes the next request and is not in the stream yet. */
async function prepare({ models }: Services, conversation: Conversation): Promise<void> {
  const { history } = conversation;
  const target = await models.resolve(conversation.state.model, conversation.state.effort);
  if (!isDeepStrictEqual(target, history.target)) conversation.record(AGENT, { type: "ModelSelected", data: target });
  const cacheKey = history.prompt?.cacheKey ?? conversation.id;
  const prompt = { system: systemPrompt(conversation), tools: offeredTools(conversation).map(specOf), cacheKey };
  if (!isDeepStrictEqual(prompt, history.prompt)) conversation.record(AGENT, { type: "PromptChanged", data: prompt });
}

async function attempt(services: Services, conversation: Conversation, signal: AbortSignal): Promise<void> {
  await prepare(services, conversation);
  if (isNearlyFull(conversation))
    return conversation.record(AGENT, { type: "CompactionRequested", data: { cause: "size" } });
  const { history } = conversation;
  const { revision } = history;
  const request = history.request();
  const streamInto = (type: "TextStreamed" | "ReasoningStreamed") =>
    new Coalescer((text) => {
      if (!conversation.broken) conversation.record(AGENT, { type, data: { text } });
    });
  const streams = { text: streamInto("TextStreamed"), reasoning: streamInto("ReasoningStreamed") };
  let latest: keyof typeof streams = "reasoning";
  const answer = await services.models
    .stream(request, {
      signal,
      beforeSend(bodyHash) {
        signal.throwIfAborted();
        if (history.revision !== revision) throw new Outdated();
        conversation.record(AGENT, { type: "ModelRequested", data: { model: request.target.name, bodyHash } });
        return conversation.durable();
      },
      onDelta(type, text) {
        if (type !== latest) streams[latest].flush();
        latest = type;
        streams[type].push(text);
      },
    })
    .finally(() => streams[latest].flush());
  conversation.record(AGENT, ...answerEvents(answer));
}

/**
 * Gets one answer from the model, or records what must happen first and returns without one. Throws when the turn
 * cannot go on.
 */
export async function takeStep(services: Services, conversation: Conversation, signal: AbortSignal): Promise<void> {
  const abandon = (reason: string, retryInMs: number) =>
    conversation.record(AGENT, { type: "ModelAbandoned", data: { reason: clip(reason, 2000), retryInMs } });
  await assertWithinCap(services, conversation);
  await refreshMcpTools(services, conversation, signal);
  signal.throwIfAborted();
  try {
    await withRetries(
      () => attempt(services, conversation, signal),
      signal,
      ({ message }, waitMs) => abandon(message, waitMs),
    );
  } catch (error) {
    if (error instanceof Outdated) return;
    if (signal.aborted || !(error instanceof ModelError)) throw error;
    if (error.failure === "signature" && conversation.history.hasReasoning) {
      abandon(error.message, 0);
      conversation.record(AGENT, { type: "ReasoningDropped", data: {} });
    } else if (error.failure !== "overflow") throw error;
    else if ((conversation.state.turn?.compactions ?? 0) < MAX_COMPACTIONS) {
      abandon("The conversation no longer fits the model's context window, and will be summarised.", 0);
      conversation.record(AGENT, { type: "CompactionRequested", data: { cause: "overflow" } });
    } else {
      throw new ModelError(
        "fatal",
        `The request is too large even after compacting. Choose a model with a larger context window. ${error.message}`,
      );
    }
  }
}
