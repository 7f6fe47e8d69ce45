export const MODEL_APIS = ["anthropic", "openai", "google", "openai-compatible"] as const;
export type ModelApi = (typeof MODEL_APIS)[number];

export const EFFORTS = ["none", "low", "medium", "high"] as const;
export type Effort = (typeof EFFORTS)[number];

/** Everything about the chosen model that shapes a request body. It is recorded, so it holds no secret. */
export interface ModelTarget {
  /** `provider/model`. */
  name: string;
  api: ModelApi;
  /** `null` leaves it to the provider. */
  effort: Effort | null;
  maxOutputTokens: number | null;
  contextTokens: number | null;
}

export interface Usage {
  /** All prompt tokens, cached ones included. */
  input: number;
  /** All generated tokens, reasoning included. */
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** US dollars; `null` when the price or the token count is unknown. */
  cost: number | null;
  /** The provider sent no figures, so the counts are Anima's guess. */
  estimated?: true;
}

export const NO_USAGE: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    cost: a.cost === null || b.cost === null ? null : a.cost + b.cost,
    ...((a.estimated || b.estimated) && { estimated: true }),
  };
}

/** A tool as the model sees it. */
export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: Record<string, unknown>;
}

/** What a provider needs back with a part: signatures, encrypted reasoning. Opaque JSON. */
export type ProviderMeta = Record<string, Record<string, unknown>>;

export type AssistantPart =
  | { type: "text" | "reasoning"; text: string; meta?: ProviderMeta }
  | { type: "call"; callId: string; name: string; args: unknown; meta?: ProviderMeta };

/** An image in the blob table. */
export interface ImageRef {
  blob: string;
  mediaType: string;
}

/**
 * One message of a request. A message never changes once it is in a history, so work done on it can be cached by
 * identity. A `tool` message follows each `assistant` message that has calls, and answers all of them, in order.
 */
export type HistoryMessage =
  | { role: "user"; pos: number; text: string; images?: ImageRef[]; notice?: true }
  | { role: "assistant"; pos: number; model: string; parts: AssistantPart[] }
  | { role: "tool"; pos: number; results: { callId: string; name: string; ok: boolean; output: string }[] };

export interface ModelRequest {
  target: ModelTarget;
  system: string;
  tools: readonly ToolSpec[];
  messages: readonly HistoryMessage[];
  /** The same for every request of a conversation; providers route their prompt caches by it. */
  cacheKey: string;
}

export type FinishReason = "stop" | "tool_calls" | "length" | "filtered";
