import { LIMITS } from "../../../domain/limits.ts";
import type { FinishReason, ModelRequest } from "../../../domain/model/types.ts";
import { costOf, type TokenCounts } from "./catalogue.ts";
import { type AnswerPart, type ModelAnswer, ModelError, type StreamOptions } from "./port.ts";
import type { Profile } from "./providers.ts";
import { promptTokens, sum, tokensIn } from "./tokens.ts";

export type TextPart = Exclude<AnswerPart, { type: "call" }>;
export type CallPart = Extract<AnswerPart, { type: "call" }>;

/** An answer as it streams in. */
export class Draft {
  readonly parts: AnswerPart[] = [];
  finish: FinishReason | undefined;
  counts: TokenCounts | undefined;
  /** What the provider says it charged. */
  cost: number | undefined;
  private characters = 0;

  constructor(private readonly onDelta: StreamOptions["onDelta"]) {}

  open<P extends AnswerPart>(part: P): P {
    this.parts.push(part);
    return part;
  }

  write(part: AnswerPart, piece: string): void {
    this.characters += piece.length;
    if (this.characters > LIMITS.requestBytes) throw new ModelError("fatal", "The answer is too large to keep.");
    if (part.type === "call") part.input += piece;
    else if (piece) {
      part.text += piece;
      this.onDelta?.(part.type, piece);
    }
  }
}

/** The estimate is rough, so only a wide gap counts; and no server has a window under 1,000 tokens. */
function cutWarning(request: ModelRequest, counted: number): string | undefined {
  const estimate = promptTokens(request);
  if (counted < 1000 || counted > estimate * 0.55) return undefined;
  return (
    `The server counted ${counted} tokens in a prompt of about ${estimate}, so it probably cut the prompt. ` +
    "Raise its context length (Ollama: OLLAMA_CONTEXT_LENGTH or num_ctx) and set ANIMA_MODEL_CONTEXT to match."
  );
}

export async function complete(draft: Draft, request: ModelRequest, profile: Profile): Promise<ModelAnswer> {
  const { counts } = draft;
  const parts = draft.parts.filter(
    (part) => part.type === "call" || part.text || (part.type === "reasoning" && part.meta),
  );
  const called = parts.some(({ type }) => type === "call");
  // Servers disagree on the reason they give after a tool call, so the parts decide.
  const cutShort = draft.finish === "length" || draft.finish === "filtered" ? draft.finish : undefined;
  const finish = cutShort ?? (called ? "tool_calls" : "stop");
  if (!counts?.input) {
    const output = sum(parts, (part) => tokensIn(part.type === "call" ? part.name + part.input : part.text));
    const input = promptTokens(request);
    return { parts, finish, usage: { input, output, cacheRead: 0, cacheWrite: 0, cost: null, estimated: true } };
  }
  const charged = profile.service === "openrouter" && !profile.price ? draft.cost : undefined;
  const usage = { ...counts, cost: charged ?? (await costOf(profile, counts)) };
  const warning = profile.service ? undefined : cutWarning(request, counts.input);
  return { parts, finish, usage, ...(warning && { warning }) };
}
