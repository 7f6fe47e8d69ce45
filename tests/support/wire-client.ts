import { createModels } from "../../commands/agent/model/models.ts";
import type { ModelAnswer, StreamOptions } from "../../commands/agent/model/port.ts";
import { splitName } from "../../commands/agent/model/providers.ts";
import type { ModelSettings, ProviderSettings } from "../../domain/model/settings.ts";
import type { Effort, HistoryMessage, ModelRequest } from "../../domain/model/types.ts";
import { type WireReply, wireServer } from "./wire-server.ts";

export const KEY = "sk-test-0123456789";
export const user = (text: string): HistoryMessage => ({ role: "user", pos: 1, text });

export const modelsWith = (settings: ModelSettings, env = {}) =>
  createModels({
    settings: async () => settings,
    env,
    loadBlob: async (hash) => (hash === "png" ? Buffer.from("PNG") : undefined),
  });

export async function requestFor(
  models: ReturnType<typeof modelsWith>,
  name: string | null,
  messages = [user("Hello")],
  effort: Effort | null = null,
): Promise<ModelRequest> {
  const tools = [
    {
      name: "read",
      description: "Read a file.",
      parameters: { type: "object", properties: { path: { type: "string" } } },
    },
  ];
  return { target: await models.resolve(name, effort), system: "Be brief.", tools, messages, cacheKey: "c1" };
}

export const ask = async (models: ReturnType<typeof modelsWith>, name: string | null = null) =>
  models.stream(await requestFor(models, name), { signal: new AbortController().signal });

/** `model`, served by a loopback server that gives these replies. */
export async function wire(model: string, replies: WireReply[], more: ProviderSettings = {}) {
  const server = await wireServer(...replies);
  const models = modelsWith({
    model,
    providers: { [splitName(model).provider]: { baseUrl: server.url, apiKey: KEY, ...more } },
  });
  const request = (messages?: HistoryMessage[], effort?: Effort) => requestFor(models, null, messages, effort);
  const send = async (messages?: HistoryMessage[], options: Partial<StreamOptions> = {}) =>
    models.stream(await request(messages), { signal: new AbortController().signal, ...options });
  return { models, request, send, requests: server.requests };
}

/** The history after an answer with one call, as it would be read back from the log. */
export function historyAfter(model: string, answer: ModelAnswer): HistoryMessage[] {
  const parts = answer.parts.map((part) =>
    part.type === "call"
      ? { type: "call", callId: "abcDEF123", name: part.name, args: JSON.parse(part.input), meta: part.meta }
      : part,
  );
  const results = [{ callId: "abcDEF123", name: "read", ok: true, output: "contents" }];
  return JSON.parse(
    JSON.stringify([user("Hello"), { role: "assistant", pos: 2, model, parts }, { role: "tool", pos: 3, results }]),
  );
}
