import { z } from "zod";
import type { FinishReason } from "../../../domain/model/types.ts";
import type { CallPart, Draft, TextPart } from "./answer.ts";
import { parseJson, providerFailure } from "./failures.ts";
import { ModelError } from "./port.ts";

const text = z.string().nullish();
const tokens = z.int().nonnegative().nullish();

const callDelta = z.object({
  index: z.number().nullish(),
  id: text,
  function: z.object({ name: text, arguments: z.unknown().optional() }).nullish(),
  /** Where Gemini's compatible endpoint puts a thought signature. */
  extra_content: z.unknown().optional(),
});

/** OpenRouter's form of signed or encrypted reasoning. */
const detail = z.looseObject({ type: text, index: z.number().nullish(), text, summary: text });

const delta = z.object({
  content: z.union([z.string(), z.array(z.object({ text }))]).nullish(),
  refusal: text,
  reasoning_content: text,
  reasoning: text,
  reasoning_details: z.array(detail).nullish(),
  tool_calls: z.array(callDelta).nullish(),
});

const chunk = z.object({
  object: text,
  error: z.unknown().optional(),
  choices: z.array(z.object({ delta: delta.nullish(), message: delta.nullish(), finish_reason: text })).nullish(),
  usage: z
    .object({
      prompt_tokens: tokens,
      completion_tokens: tokens,
      prompt_cache_hit_tokens: tokens,
      prompt_tokens_details: z.object({ cached_tokens: tokens, cache_write_tokens: tokens }).nullish(),
      cost: z.number().optional().catch(undefined),
    })
    .nullish()
    .catch(undefined),
});

function finishOf(reason: string): FinishReason {
  if (reason === "error" || reason === "abort" || reason === "insufficient_system_resource") {
    throw new ModelError("transient", `The server gave up on the answer (${reason}).`);
  }
  if (reason === "length" || reason === "model_length") return "length";
  return reason === "content_filter" ? "filtered" : "stop";
}

/** Folds Chat Completions chunks into a draft, allowing for the ways in which servers depart from the format. */
export class ChatChunks {
  private readonly calls: { index?: number | null; id?: string | null; part: CallPart }[] = [];
  private readonly details: z.infer<typeof detail>[] = [];

  constructor(private readonly draft: Draft) {}

  /** Returns whether the chunk carried any part of the answer. */
  add(data: string): boolean {
    const parsed = chunk.safeParse(parseJson(data)).data;
    if (!parsed) throw new ModelError("transient", `The server sent something that is not a chat chunk: ${data}`);
    if (parsed.error || parsed.object === "error") throw providerFailure(data);
    const { usage, choices } = parsed;
    if (usage?.prompt_tokens) {
      this.draft.cost = usage.cost;
      this.draft.counts = {
        input: usage.prompt_tokens,
        output: usage.completion_tokens ?? 0,
        cacheRead: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
        cacheWrite: usage.prompt_tokens_details?.cache_write_tokens ?? 0,
      };
    }
    const choice = choices?.[0];
    if (choice?.finish_reason) this.draft.finish = finishOf(choice.finish_reason);
    const { content, refusal, reasoning, reasoning_content, reasoning_details, tool_calls } =
      choice?.delta ?? choice?.message ?? {};
    const thought = reasoning_content || reasoning;
    const said = (Array.isArray(content) ? content.map((piece) => piece.text ?? "").join("") : content) || refusal;
    if (thought) {
      const part = this.current("reasoning");
      if (!reasoning_content) part.meta ??= { chat: { field: "reasoning" } };
      this.draft.write(part, thought);
    }
    for (const piece of reasoning_details ?? []) this.addDetail(piece);
    if (said) this.draft.write(this.current("text"), said);
    for (const piece of tool_calls ?? []) this.addCall(piece);
    return Boolean(thought || said || tool_calls?.length || reasoning_details?.length || choice?.finish_reason);
  }

  private current(type: TextPart["type"]): TextPart {
    const last = this.draft.parts.at(-1);
    return last?.type === type ? last : this.draft.open<TextPart>({ type, text: "" });
  }

  private addDetail(piece: z.infer<typeof detail>): void {
    const part = this.draft.parts.find(({ type }) => type === "reasoning") ?? this.current("reasoning");
    part.meta = { chat: { ...part.meta?.chat, details: this.details } };
    const last = this.details.at(-1);
    if (!last || last.type !== piece.type || last.index !== piece.index || piece.type === "reasoning.encrypted") {
      this.details.push(piece);
      return;
    }
    for (const [key, value] of Object.entries(piece)) {
      if (value) last[key] = key === "text" || key === "summary" ? `${last[key] ?? ""}${value}` : value;
    }
  }

  private addCall({ index, id, function: named, extra_content }: z.infer<typeof callDelta>): void {
    const { name, arguments: given } = named ?? {};
    const piece = typeof given === "string" ? given : given == null ? "" : JSON.stringify(given);
    const candidates = index == null ? this.calls : this.calls.filter((call) => call.index === index);
    let call = candidates.findLast((known) => id && known.id === id) ?? candidates.at(-1);
    // Some servers give every call the same index or none, and some repeat the name in every piece.
    if (name && call?.part.name) {
      const otherId = id && call.id && id !== call.id;
      const startsOver = name !== call.part.name || piece.trimStart().startsWith("{");
      if (otherId || (startsOver && parseJson(call.part.input) !== undefined)) call = undefined;
    }
    if (!call) {
      call = { index, part: this.draft.open<CallPart>({ type: "call", name: "", input: "" }) };
      this.calls.push(call);
    }
    call.id ||= id;
    if (name && name !== call.part.name) call.part.name += name;
    if (extra_content) call.part.meta = { chat: { extra: extra_content } };
    this.draft.write(call.part, piece);
  }
}
