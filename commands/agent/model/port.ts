import type {
  Effort,
  FinishReason,
  ModelRequest,
  ModelTarget,
  ProviderMeta,
  Usage,
} from "../../../domain/model/types.ts";

export type ModelFailure =
  /** No model is chosen, or its provider, key or endpoint is missing. The message says how to set it. */
  | "not_configured"
  /** Worth another try: 5xx, a short 429, a dropped, stalled or unfinished stream. */
  | "transient"
  /** The prompt does not fit the context window. */
  | "overflow"
  /** The provider refused replayed reasoning or its signature. */
  | "signature"
  /** Another try cannot help: a wrong key, a spent quota, an unknown model, an invalid request. */
  | "fatal";

export class ModelError extends Error {
  constructor(
    readonly failure: ModelFailure,
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

export type AnswerPart =
  | { type: "text" | "reasoning"; text: string; meta?: ProviderMeta }
  /** `input` is the argument text exactly as the model wrote it: it may be cut off or malformed. */
  | { type: "call"; name: string; input: string; meta?: ProviderMeta };

export interface ModelAnswer {
  /** In the model's order. The text parts joined equal all that `onDelta` got as text; likewise reasoning. */
  parts: AnswerPart[];
  finish: FinishReason;
  usage: Usage;
  /** For the user, such as a server that silently cut the prompt. */
  warning?: string;
}

export interface StreamOptions {
  signal: AbortSignal;
  /** Gets the SHA-256 of the request body, in hex. Nothing is sent until it resolves; its rejection is passed on. */
  beforeSend?(bodyHash: string): Promise<void>;
  onDelta?(type: "text" | "reasoning", text: string): void;
}

export interface ModelListing {
  /** `provider/model`. */
  name: string;
  contextTokens: number | null;
  isDefault: boolean;
}

/** The configured providers. One call is one attempt: retrying is the turn's job. */
export interface Models {
  /** `null` names the default model. Contacts nobody. */
  resolve(name: string | null, effort: Effort | null): Promise<ModelTarget>;
  list(): Promise<ModelListing[]>;
  /** Rejects with a `ModelError`, or with the signal's reason. */
  stream(request: ModelRequest, options: StreamOptions): Promise<ModelAnswer>;
  /** The body that `stream` sends for this request. Needs no settings or key, and contacts nobody. */
  body(request: ModelRequest): Promise<string>;
}
