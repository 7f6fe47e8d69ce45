import { z } from "zod";
import { messageOf } from "../../../domain/errors.ts";
import { ModelError } from "./port.ts";
import type { Endpoint } from "./providers.ts";

const LONGEST_WAIT_MS = 120_000;
const MESSAGE_CHARACTERS = 1000;

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const OVERFLOW = anyOf(
  /prompt (is )?too long|exceed context limit|request_too_large/, // Anthropic, Ollama
  /context_length_exceeded|exceeds the context window/, // OpenAI
  /input token count.{0,40}exceeds the maximum/, // Google
  /maximum (context|prompt|model) length|context length is only/, // vLLM, DeepSeek, OpenRouter
  /exceed_context_size|exceeds the available context size|context size has been exceeded/, // llama.cpp
  /(exceeds|greater than|longer than) the (model's )?context length/, // Ollama, LM Studio, SGLang
);
const SIGNATURE = anyOf(
  /invalid.{0,20}signature|thought.?signature|thinking.{0,40}(block|signature)/,
  /encrypted.content|required .?reasoning.? item|reasoning_content/,
);
const NO_CREDIT = /insufficient.(quota|balance|credits)|credit balance|billing_(error|hard_limit)|PerDay/i;
const QUOTA = /quota|usage limit/i;
/** Errors inside a stream have no status, so their type decides. */
const REFUSED = /invalid_request|invalid_prompt|invalid_api_key|authentication_error|permission_error|not_found_error/;

const fault = z.object({
  message: z.string().optional().catch(undefined),
  detail: z.string().optional().catch(undefined),
  code: z.int().min(400).max(599).optional().catch(undefined),
  error: z.unknown().optional(),
});

/** Providers nest the message to different depths, and Google wraps the whole in an array. */
function unwrap(value: unknown): { message?: string; code?: number } {
  if (typeof value === "string") return { message: value };
  const { message, detail, code, error } = fault.safeParse(Array.isArray(value) ? value[0] : value).data ?? {};
  const inner = error ? unwrap(error) : {};
  return { message: inner.message ?? message ?? detail, code: inner.code ?? code };
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export type ResponseHeaders = Record<string, string | string[] | undefined>;

function waitMs(headers: ResponseHeaders, body: string): number | undefined {
  const after = String(headers["retry-after"]);
  const waits = [
    Number(headers["retry-after-ms"]),
    Number(after) * 1000,
    Date.parse(after) - Date.now(),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

function hint(status: number | undefined): string {
  if (status === 401 || status === 403) return " Check the API key.";
  if (status === 404) return " Check the model's name and the base URL, which usually ends in /v1.";
  return status !== undefined && status < 400 ? " Check the base URL; redirects are not followed." : "";
}

/** Classifies an error body, from an HTTP error or (with no status) from inside a stream. */
export function providerFailure(body: string, httpStatus?: number, headers: ResponseHeaders = {}): ModelError {
  const { message = body.trim(), code } = unwrap(parseJson(body));
  const status = httpStatus ?? code;
  const text = `${status ? `HTTP ${status}: ` : ""}${message || "no explanation"}`;
  const wait = waitMs(headers, body);
  if (status === 413 || (status !== 429 && OVERFLOW.test(body))) return new ModelError("overflow", text);
  if (NO_CREDIT.test(body) || (status === 429 && wait === undefined && QUOTA.test(message))) {
    return new ModelError("fatal", text);
  }
  if ((status ?? 400) === 400 && SIGNATURE.test(message)) return new ModelError("signature", text);
  const passing = status === undefined ? !REFUSED.test(body) : status >= 500 || [408, 409, 429].includes(status);
  if (!passing) return new ModelError("fatal", text + hint(status));
  if (wait === undefined || wait <= LONGEST_WAIT_MS) return new ModelError("transient", text, wait);
  return new ModelError("fatal", `${text} (it asks for a wait of ${Math.ceil(wait / 60_000)} minutes)`);
}

export const unfinished = () => new ModelError("transient", "The stream ended before the answer was finished.");

export function networkFailure(error: unknown, endpoint: Endpoint): ModelError {
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  const lasting = /CERT|SIGNATURE|EPROTO|ERR_SSL|ERR_INVALID|INVALID_ARG/.test(code);
  const text = `The connection to ${new URL(endpoint.baseUrl).origin} failed: ${messageOf(error) || code}`;
  return new ModelError(lasting ? "fatal" : "transient", text);
}

/** Names the model, and removes secrets: servers quote the credentials they refuse, and errors go into the log. */
export function presentable({ failure, message, retryAfterMs }: ModelError, endpoint: Endpoint): ModelError {
  const { password, searchParams } = new URL(endpoint.baseUrl);
  const others = [password, ...searchParams.values(), ...Object.values(endpoint.headers).flatMap((v) => v.split(" "))];
  // Placeholders such as "x" would blank out ordinary words.
  const secrets = [endpoint.apiKey ?? "", ...others].filter((secret, index) => secret.length >= (index ? 8 : 4));
  const text = secrets.reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), message);
  const shown = `${endpoint.provider}/${endpoint.id}: ${text.slice(0, MESSAGE_CHARACTERS)}`.toWellFormed();
  return new ModelError(failure, shown, retryAfterMs);
}
