import type {
  JSONObject,
  LanguageModelV4CallOptions,
  LanguageModelV4Message,
  SharedV4ProviderOptions,
} from "@ai-sdk/provider";
import type { Effort, HistoryMessage, ModelRequest } from "../../../domain/model/types.ts";
import { type LoadBlob, sendable, userPieces } from "./history.ts";
import { splitName } from "./providers.ts";

/** Anthropic requires a limit, and counts it against the context window. */
const ANTHROPIC_OUTPUT_TOKENS = 32_000;
const THINKING_BUDGETS = { low: 2048, medium: 8192, high: 16_384 };
const BREAKPOINT = { anthropic: { cacheControl: { type: "ephemeral" } } };

function anthropicOptions(id: string, effort: Effort | null): JSONObject {
  if (effort === null) return {};
  if (effort === "none") return { thinking: { type: "disabled" } };
  // Up to Claude 4.5, and on other makers' servers, thinking is set by a budget.
  if (!id.includes("claude") || /claude-(3|\w+-4-([015]\b|\d{8}))/.test(id)) {
    return { thinking: { type: "enabled", budgetTokens: THINKING_BUDGETS[effort] } };
  }
  return { thinking: { type: "adaptive", display: "summarized" }, effort };
}

function openaiOptions(id: string, effort: Effort | null, cacheKey: string): JSONObject {
  // With `store` off the SDK asks for encrypted reasoning, and replays it in place of a reference.
  const options = { store: false, promptCacheKey: cacheKey };
  if (effort === null) return options;
  if (effort !== "none") return { ...options, reasoningEffort: effort, reasoningSummary: "auto" };
  // Models that always reason get the least they accept.
  const least = /^o\d|codex/.test(id) ? "low" : /^gpt-5(-|$)/.test(id) ? "minimal" : "none";
  return { ...options, reasoningEffort: least };
}

function googleOptions(id: string, effort: Effort | null): JSONObject {
  if (/^gemma|^gemini-(1|2\.0)/.test(id)) return {};
  const includeThoughts = effort !== "none";
  if (effort === null) return { thinkingConfig: { includeThoughts } };
  const pro = id.includes("pro");
  if (id.startsWith("gemini-2.5")) {
    const least = pro ? 128 : 0;
    return {
      thinkingConfig: { includeThoughts, thinkingBudget: effort === "none" ? least : THINKING_BUDGETS[effort] },
    };
  }
  const levels = {
    none: pro ? "low" : "minimal",
    low: "low",
    medium: id.startsWith("gemini-3-pro") ? "high" : "medium",
    high: "high",
  };
  return { thinkingConfig: { includeThoughts, thinkingLevel: levels[effort] } };
}

function providerOptions({ target: { api, name, effort }, cacheKey }: ModelRequest): SharedV4ProviderOptions {
  const { id } = splitName(name);
  if (api === "anthropic") return { anthropic: anthropicOptions(id, effort) };
  return api === "openai" ? { openai: openaiOptions(id, effort, cacheKey) } : { google: googleOptions(id, effort) };
}

async function promptMessage(message: HistoryMessage, loadBlob: LoadBlob): Promise<LanguageModelV4Message> {
  switch (message.role) {
    case "user":
      return {
        role: "user",
        content: (await userPieces(message, loadBlob)).map((piece) =>
          piece.type === "text" ? piece : { ...piece, data: { type: "data", data: piece.data } },
        ),
      };
    case "assistant":
      return {
        role: "assistant",
        content: message.parts.map((part) => ({
          ...(part.type === "call"
            ? { type: "tool-call", toolCallId: part.callId, toolName: part.name, input: part.args }
            : { type: part.type, text: part.text }),
          providerOptions: part.meta as SharedV4ProviderOptions | undefined,
        })),
      };
    case "tool":
      return {
        role: "tool",
        content: message.results.map(({ callId, name, ok, output }) => ({
          type: "tool-result",
          toolCallId: callId,
          toolName: name,
          output: { type: ok ? "text" : "error-text", value: output },
        })),
      };
  }
}

export async function callOptions(request: ModelRequest, loadBlob: LoadBlob): Promise<LanguageModelV4CallOptions> {
  const { api, maxOutputTokens } = request.target;
  const system: LanguageModelV4Message[] = request.system.trim() ? [{ role: "system", content: request.system }] : [];
  const history = await Promise.all(sendable(request).map((message) => promptMessage(message, loadBlob)));
  if (api === "anthropic") {
    // The previous request's end is marked too: a cache hit is sought only 20 blocks back, and a step can add more.
    const previousEnd = history[history.findLastIndex(({ role }) => role === "assistant") - 1];
    for (const message of [system[0], previousEnd, history.at(-1)]) if (message) message.providerOptions = BREAKPOINT;
  }
  return {
    prompt: [...system, ...history],
    maxOutputTokens: maxOutputTokens ?? (api === "anthropic" ? ANTHROPIC_OUTPUT_TOKENS : undefined),
    tools: request.tools.map(({ name, description, parameters }) => ({
      type: "function",
      name,
      description,
      inputSchema: parameters,
      // Left unsaid, the Responses API turns optional arguments into required ones.
      strict: api === "openai" ? false : undefined,
    })),
    providerOptions: providerOptions(request),
    includeRawChunks: true,
  };
}
