import { createHash, type Hash } from "node:crypto";
import type { AssistantPart, HistoryMessage, ModelRequest, ModelTarget } from "../../../domain/model/types.ts";
import type { Body } from "./exchange.ts";
import { type LoadBlob, sendable, toJson, userPieces } from "./history.ts";
import { splitName } from "./providers.ts";

const TAIL = Buffer.from("]}");

function serviceOptions({ name, effort }: ModelTarget): object {
  const { provider, id } = splitName(name);
  if (provider === "openrouter") {
    return {
      reasoning: effort ? { effort } : undefined,
      cache_control: id.startsWith("anthropic/") ? { type: "ephemeral" } : undefined,
    };
  }
  if (!effort) return {};
  if (provider === "deepseek") return { thinking: { type: effort === "none" ? "disabled" : "enabled" } };
  return { reasoning_effort: effort };
}

/** All that comes before the history. `messages` is the last field, so a longer history only adds to the end. */
function head({ target, system, tools }: ModelRequest): string {
  return toJson({
    model: splitName(target.name).id,
    stream: true,
    stream_options: { include_usage: true },
    max_tokens: target.maxOutputTokens ?? undefined,
    ...serviceOptions(target),
    tools: tools.length
      ? tools.map(({ name, description, parameters }) => ({
          type: "function",
          function: { name, description, parameters },
        }))
      : undefined,
    messages: system.trim() ? [{ role: "system", content: system }] : [],
  }).slice(0, -TAIL.length);
}

function assistant(parts: AssistantPart[], model: string): object {
  const textOf = (type: "text" | "reasoning") => parts.map((part) => (part.type === type ? part.text : "")).join("");
  const calls = parts.filter((part) => part.type === "call");
  const meta = parts.find(({ type }) => type === "reasoning")?.meta?.chat;
  // DeepSeek wants the field with every tool call, even one that another model made.
  const noReasoning = calls.length && splitName(model).provider === "deepseek" ? "" : undefined;
  return {
    role: "assistant",
    content: textOf("text") || null,
    [meta?.field === "reasoning" ? "reasoning" : "reasoning_content"]: textOf("reasoning") || noReasoning,
    reasoning_details: meta?.details,
    tool_calls: calls.length
      ? calls.map((call) => ({
          id: call.callId,
          type: "function",
          function: { name: call.name, arguments: JSON.stringify(call.args) },
          extra_content: call.meta?.chat?.extra,
        }))
      : undefined,
  };
}

async function wireMessages(message: HistoryMessage, model: string, loadBlob: LoadBlob): Promise<object[]> {
  if (message.role === "assistant") return [assistant(message.parts, model)];
  if (message.role === "tool") {
    return message.results.map(({ callId, output }) => ({ role: "tool", tool_call_id: callId, content: output }));
  }
  if (!message.images?.length) return [{ role: "user", content: message.text }];
  const content = (await userPieces(message, loadBlob)).map((piece) =>
    piece.type === "text"
      ? piece
      : { type: "image_url", image_url: { url: `data:${piece.mediaType};base64,${piece.data}` } },
  );
  return [{ role: "user", content }];
}

/** A body without its tail. */
interface Prefix {
  model: string;
  head: string;
  source: Pick<ModelRequest, "target" | "system" | "tools">;
  messages: HistoryMessage[];
  pieces: Buffer[];
  hash: Hash;
}

/** Builds Chat Completions bodies. A request that extends the one before serialises and hashes only what is new. */
export function createChatBodies(loadBlob: LoadBlob): (request: ModelRequest) => Promise<Body> {
  // Keyed by a conversation's first message, so an entry lives only as long as that history is in memory.
  const latest = new WeakMap<HistoryMessage, Prefix>();

  function startOf(request: ModelRequest, messages: HistoryMessage[]): Prefix {
    const { target, system, tools } = request;
    const known = request.messages[0] && latest.get(request.messages[0]);
    const same = known?.source.target === target && known.source.system === system && known.source.tools === tools;
    const start = { model: target.name, head: same ? known.head : head(request), source: { target, system, tools } };
    if (
      known?.model === start.model &&
      known.head === start.head &&
      known.messages.every((m, i) => m === messages[i])
    ) {
      return { ...known, ...start };
    }
    const bytes = Buffer.from(start.head);
    return { ...start, messages: [], pieces: [bytes], hash: createHash("sha256").update(bytes) };
  }

  return async (request) => {
    const messages = sendable(request);
    const start = startOf(request, messages);
    const pieces = [...start.pieces];
    const hash = start.hash.copy();
    for (const message of messages.slice(start.messages.length)) {
      const comma = pieces.length === 1 && start.head.endsWith("[") ? "" : ",";
      const bytes = Buffer.from(comma + toJson(await wireMessages(message, start.model, loadBlob)).slice(1, -1));
      pieces.push(bytes);
      hash.update(bytes);
    }
    if (request.messages[0]) latest.set(request.messages[0], { ...start, messages, pieces, hash });
    return { bytes: Buffer.concat([...pieces, TAIL]), hash: hash.copy().update(TAIL).digest("hex") };
  };
}
