import dns from "node:dns";
import { expect, it, onTestFinished, vi } from "vitest";
import { costOf } from "../../commands/agent/model/catalogue.ts";
import { Providers } from "../../commands/agent/model/providers.ts";
import { ask, modelsWith } from "../support/wire-client.ts";
import { chat } from "../support/wire-formats.ts";
import { sse, wireServer } from "../support/wire-server.ts";

const ok = sse(chat.delta({ content: "Hi" }), chat.finish(), "[DONE]");

it.each([
  [{ ANTHROPIC_API_KEY: "k" }, /No model is chosen.*ANIMA_MODEL=anthropic/s],
  [{ ANIMA_MODEL: "gpt-5" }, /provider\/model/],
  [{ ANIMA_MODEL: "antropic/x" }, /not a built-in provider \(anthropic/],
  [{ ANIMA_MODEL: "openai-compatible/x" }, /Set ANIMA_MODEL_BASE_URL/],
  [{ ANIMA_MODEL: "openai/gpt-5", ANTHROPIC_API_KEY: "k" }, /Set OPENAI_API_KEY, ANIMA_MODEL_API_KEY/],
  [{ ANIMA_MODEL: "ollama/x", ANIMA_MODEL_BASE_URL: "localhost:11434" }, /must start with http/],
  [{ ANIMA_MODEL: "ollama/x", ANIMA_MODEL_CONTEXT: "32k" }, /number of tokens/],
])("says how to mend %o", async (env, message) => {
  await expect(modelsWith({}, env).resolve(null, null)).rejects.toMatchObject({
    failure: "not_configured",
    message: expect.stringMatching(message),
  });
});

it("applies the environment to ANIMA_MODEL's provider only", async () => {
  const [mine, other] = [await wireServer(ok), await wireServer(ok)];
  const models = modelsWith(
    {
      model: "lab/a",
      providers: {
        lab: { baseUrl: `${other.url}/?tenant=1`, headers: { "X-Team": "t" }, models: { b: { context: 100 } } },
      },
    },
    {
      ANIMA_MODEL: "openai-compatible/org/m",
      ANIMA_MODEL_BASE_URL: mine.url,
      ANIMA_MODEL_API_KEY: "key\n",
      ANIMA_MODEL_CONTEXT: "8192",
    },
  );
  await ask(models);
  await ask(models, "lab/a");
  expect(mine.requests).toMatchObject([{ headers: { authorization: "Bearer key" }, body: { model: "org/m" } }]);
  expect(other.requests).toMatchObject([{ url: "/v1/chat/completions?tenant=1", headers: { "x-team": "t" } }]);
  expect(other.requests[0]?.headers.authorization).toBeUndefined();
  expect(await models.list()).toEqual([
    { name: "openai-compatible/org/m", contextTokens: 8192, isDefault: true },
    { name: "lab/a", contextTokens: null, isDefault: false },
    { name: "lab/b", contextTokens: 100, isDefault: false },
  ]);
});

it("keeps the usual and the stored key away from another address", async () => {
  const { url, requests } = await wireServer(ok);
  const env = { ANIMA_MODEL: "deepseek/deepseek-chat", DEEPSEEK_API_KEY: "usual" };
  const settings = { providers: { deepseek: { apiKey: "stored", headers: { "x-secret": "stored" } } } };
  await ask(modelsWith(settings, { ...env, ANIMA_MODEL_BASE_URL: url }));
  expect(JSON.stringify(requests[0]?.headers)).not.toMatch(/usual|stored/);
  expect(new Providers({}, env).endpoint(env.ANIMA_MODEL).apiKey).toBe("usual");
});

it("takes windows and prices from the catalogue, and leaves the unknown unknown", async () => {
  const providers = new Providers({}, {});
  const counts = { input: 1000, output: 10, cacheRead: 800, cacheWrite: 100 };
  expect(await costOf(providers.profile("anthropic/claude-haiku-4-5"), counts)).toBeCloseTo(0.000355, 9);
  expect(await costOf(providers.profile("anthropic/unheard-of"), counts)).toBeNull();
  expect(await costOf(providers.profile("ollama/gpt-5"), counts)).toBeNull();
  expect(await modelsWith({ model: "anthropic/claude-haiku-4-5" }).list()).toMatchObject([{ contextTokens: 200_000 }]);
});

it("W7: uses the proxy, except for loopback and NO_PROXY", async () => {
  const [proxy, server] = [await wireServer(ok), await wireServer(ok)];
  const { lookup } = dns;
  const toLoopback = (_host: string, options: dns.LookupAllOptions, done: () => void) =>
    lookup("127.0.0.1", options, done);
  const spy = vi.spyOn(dns, "lookup").mockImplementation(toLoopback as typeof lookup);
  onTestFinished(() => spy.mockRestore());
  const named = `http://model.test:${server.port}/v1`;
  const via = (ANIMA_MODEL_BASE_URL: string, NO_PROXY = "") =>
    ask(
      modelsWith({}, { ANIMA_MODEL: "openai-compatible/m", ANIMA_MODEL_BASE_URL, HTTP_PROXY: proxy.origin, NO_PROXY }),
    );
  await via(named);
  await via(server.url);
  await via(named, "model.test");
  expect(proxy.requests.map(({ url }) => url)).toEqual([`${named}/chat/completions`]);
  expect(server.requests).toHaveLength(2);
});
