import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Coalescer } from "../../domain/coalesce.ts";
import { AGENT } from "../../domain/event.ts";
import { clip } from "../../domain/text.ts";
import type { Conversation } from "../conversation.ts";
import type { Services } from "../services.ts";
import { answerEvents } from "./answer.ts";
import { ModelError } from "./model/port.ts";
import { retryDelay } from "./model-errors.ts";
import { offeredTools, specOf, systemPrompt } from "./prompt.ts";

/** The history changed between building a request and recording it, so the record would not rebuild it. */
class Outdated extends Error {}

/** Records whatever shapes the next request and is not in the stream yet. */
async function prepare({ models }: Services, conversation: Conversation): Promise<void> {
  const { history } = conversation;
  const target = await models.resolve(conversation.state.model, conversation.state.effort);
  if (!isDeepStrictEqual(target, history.target)) conversation.record(AGENT, { type: "ModelSelected", data: target });
  const { state } = conversation;
  const cacheKey = history.prompt?.cacheKey ?? conversation.id;
  const prompt = { system: systemPrompt(state), tools: offeredTools(state).map(specOf), cacheKey };
  if (!isDeepStrictEqual(prompt, history.prompt)) conversation.record(AGENT, { type: "PromptChanged", data: prompt });
}

async function attempt(services: Services, conversation: Conversation, signal: AbortSignal): Promise<void> {
  await prepare(services, conversation);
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

/** Gets one answer from the model, with the only retries that Anima makes. Throws when the turn cannot go on. */
export async function takeStep(services: Services, conversation: Conversation, signal: AbortSignal): Promise<void> {
  let droppedReasoning = false;
  for (let failures = 0; ; ) {
    try {
      return await attempt(services, conversation, signal);
    } catch (error) {
      if (error instanceof Outdated) continue;
      if (signal.aborted || !(error instanceof ModelError)) throw error;
      const drop: boolean = error.failure === "signature" && !droppedReasoning;
      const retryInMs = drop ? 0 : retryDelay(error, ++failures);
      if (retryInMs === undefined) throw error;
      conversation.record(AGENT, { type: "ModelAbandoned", data: { reason: clip(error.message, 2000), retryInMs } });
      if (drop) conversation.record(AGENT, { type: "ReasoningDropped", data: {} });
      droppedReasoning ||= drop;
      await sleep(retryInMs, undefined, { signal });
    }
  }
}
