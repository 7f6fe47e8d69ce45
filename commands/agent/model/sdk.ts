import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import {
  APICallError,
  type LanguageModelV4,
  type LanguageModelV4StreamPart,
  type SharedV4ProviderMetadata,
} from "@ai-sdk/provider";
import { z } from "zod";
import { messageOf } from "../../../domain/errors.ts";
import type { ModelRequest } from "../../../domain/model/types.ts";
import type { CallPart, Draft } from "./answer.ts";
import type { Dialect } from "./dialect.ts";
import type { Exchange } from "./exchange.ts";
import { providerFailure, unfinished } from "./failures.ts";
import { type LoadBlob, wellFormed } from "./history.ts";
import { type AnswerPart, ModelError } from "./port.ts";
import { splitName } from "./providers.ts";
import { callOptions } from "./sdk-request.ts";

/** The SDK gets no real address or key. The exchange adds both, so neither can shape a body or reach an error. */
const PLACEHOLDER = { baseURL: "https://provider.invalid", apiKey: "unused" };

type Send = (path: string, headers: Record<string, string>, body: string) => Promise<Response>;

async function languageModel({ target }: ModelRequest, send: Send): Promise<LanguageModelV4> {
  const { id } = splitName(target.name);
  const fetch: typeof globalThis.fetch = (url, init) =>
    send(
      String(url).slice(PLACEHOLDER.baseURL.length),
      Object.fromEntries(new Headers(init?.headers)),
      wellFormed(String(init?.body)),
    );
  const options = { ...PLACEHOLDER, fetch };
  if (target.api === "anthropic") return (await import("@ai-sdk/anthropic")).createAnthropic(options)(id);
  if (target.api === "openai") return (await import("@ai-sdk/openai")).createOpenAI(options).responses(id);
  return (await import("@ai-sdk/google")).createGoogle(options)(id);
}

const rawEvent = z.object({ type: z.string().optional(), error: z.unknown().optional() });

function streamFailure(error: unknown): ModelError {
  if (error instanceof ModelError) return error;
  if (!APICallError.isInstance(error))
    return providerFailure(error instanceof Error ? error.message : JSON.stringify(error));
  // A broken connection is wrapped with the status of the reply that it broke.
  if ((error.statusCode ?? 0) < 400)
    return new ModelError("transient", `The stream broke: ${messageOf(error.cause ?? error)}`);
  return providerFailure(error.responseBody ?? error.message, error.statusCode);
}

function keepMeta(part: AnswerPart, meta: SharedV4ProviderMetadata | undefined): void {
  for (const [provider, fields] of Object.entries(meta ?? {})) {
    const given = Object.entries(fields).filter(([, value]) => value != null);
    if (given.length)
      part.meta = { ...part.meta, [provider]: { ...part.meta?.[provider], ...Object.fromEntries(given) } };
  }
}

function createReader(exchange: Exchange, draft: Draft): (event: LanguageModelV4StreamPart) => void {
  const parts = new Map<string, AnswerPart>();
  const partOf = (id: string, blank: AnswerPart, meta?: SharedV4ProviderMetadata) => {
    const key = `${blank.type}:${id}`;
    const part = parts.get(key) ?? draft.open(blank);
    parts.set(key, part);
    keepMeta(part, meta);
    return part;
  };
  const call = (name: string): CallPart => ({ type: "call", name, input: "" });

  return (event) => {
    switch (event.type) {
      case "raw": {
        const { type, error } = rawEvent.safeParse(event.rawValue).data ?? {};
        if (error) throw providerFailure(JSON.stringify(event.rawValue));
        if (type !== "ping" && type !== "keepalive") exchange.progress();
        break;
      }
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const type = event.type.startsWith("text") ? "text" : "reasoning";
        draft.write(partOf(event.id, { type, text: "" }, event.providerMetadata), "delta" in event ? event.delta : "");
        break;
      }
      // A call that is cut off has pieces but may never get its `tool-call` event.
      case "tool-input-start":
        partOf(event.id, call(event.toolName), event.providerMetadata);
        break;
      case "tool-input-delta":
        draft.write(partOf(event.id, call("")), event.delta);
        break;
      case "tool-call": {
        const part = partOf(event.toolCallId, call(event.toolName), event.providerMetadata);
        if (part.type === "call" && !part.input) draft.write(part, event.input);
        // Servers repeat ids, so a later call with this one is a new call.
        parts.delete(`call:${event.toolCallId}`);
        break;
      }
      case "finish": {
        const { unified, raw } = event.finishReason;
        if (unified === "error")
          throw new ModelError("transient", `The provider gave up on the answer (${raw ?? "error"}).`);
        // Anthropic's SDK says `other` where a message ended without a stop reason.
        if (unified === "interrupted" || (unified === "other" && raw === undefined)) throw unfinished();
        draft.finish = unified === "length" ? "length" : unified === "content-filter" ? "filtered" : "stop";
        const { total = 0, cacheRead = 0, cacheWrite = 0 } = event.usage.inputTokens;
        draft.counts = { input: total, output: event.usage.outputTokens.total ?? 0, cacheRead, cacheWrite };
        break;
      }
      case "error":
        throw event.error;
    }
  };
}

/** Anthropic's Messages, OpenAI's Responses and Google's Gemini formats, through the AI SDK's provider packages. */
export function sdkDialect(loadBlob: LoadBlob): Dialect {
  const start = async (request: ModelRequest, send: Send) =>
    (await languageModel(request, send)).doStream(await callOptions(request, loadBlob));
  return {
    body: (request) =>
      new Promise((resolve, reject) => {
        const capture: Send = async (_path, _headers, body) => {
          resolve(body);
          throw new Error("Only the body was wanted.");
        };
        start(request, capture).catch(reject);
      }),
    async stream(request, exchange, draft) {
      // The SDK rewraps what its `fetch` throws, so the original is kept here.
      let refusal: unknown;
      const send: Send = async (path, headers, body) => {
        const bytes = Buffer.from(body);
        try {
          const reply = await exchange.send(path, headers, {
            bytes,
            hash: createHash("sha256").update(bytes).digest("hex"),
          });
          return new Response(Readable.toWeb(reply.body) as ReadableStream<Uint8Array>);
        } catch (error) {
          refusal = error;
          throw error;
        }
      };
      const read = createReader(exchange, draft);
      try {
        for await (const event of (await start(request, send)).stream) read(event);
      } catch (error) {
        throw refusal ?? streamFailure(error);
      }
      if (!draft.finish) throw unfinished();
    },
  };
}
