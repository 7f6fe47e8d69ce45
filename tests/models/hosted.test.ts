import { describe, expect, it } from "vitest";
import { historyAfter, KEY, wire } from "../support/wire-client.ts";
import { anthropic, google, openai } from "../support/wire-formats.ts";
import { sse } from "../support/wire-server.ts";

const PATH = '{"path": "a"}';

describe("Anthropic", () => {
  const model = "anthropic/claude-sonnet-4-5";
  const reply = sse(
    anthropic.start,
    ...anthropic.block(
      0,
      { type: "thinking", thinking: "" },
      { type: "thinking_delta", thinking: "Look." },
      { type: "signature_delta", signature: "SIG" },
    ),
    ...anthropic.block(1, { type: "redacted_thinking", data: "SEALED" }),
    ...anthropic.call(2, PATH),
    ...anthropic.finish("tool_use"),
  );

  it("takes a message that ends without a stop reason as cut off", async () => {
    const { send } = await wire(model, [sse(anthropic.start, ...anthropic.call(0, PATH), { type: "message_stop" })]);
    await expect(send()).rejects.toMatchObject({
      failure: "transient",
      message: expect.stringMatching(/ended before/),
    });
  });

  it("L12: replays signed thinking exactly, and marks the cache", async () => {
    const { send, requests } = await wire(model, [reply]);
    const answer = await send();
    expect(answer).toMatchObject({ finish: "tool_calls", usage: { cacheWrite: 100, cost: null } });
    await send(historyAfter(model, answer));
    const cache_control = { type: "ephemeral" };
    expect(requests[1]).toMatchObject({
      url: "/v1/messages",
      headers: { "x-api-key": KEY, "anthropic-version": "2023-06-01" },
    });
    expect(requests[1]?.body.system).toEqual([{ type: "text", text: "Be brief.", cache_control }]);
    expect(requests[1]?.body.messages).toEqual([
      requests[0]?.body.messages[0],
      {
        role: "assistant",
        content: [
          { type: "thinking", thinking: "Look.", signature: "SIG" },
          { type: "redacted_thinking", data: "SEALED" },
          { type: "tool_use", id: "abcDEF123", name: "read", input: { path: "a" } },
        ],
      },
      {
        role: "user",
        content: [{ type: "tool_result", tool_use_id: "abcDEF123", content: "contents", cache_control }],
      },
    ]);
  });

  it("L12: keeps another model's thinking back", async () => {
    const { send, requests } = await wire(model, [reply]);
    await send(historyAfter("anthropic/claude-haiku-4-5", await send()));
    expect(requests[1]?.raw).not.toMatch(/SIG|SEALED|Look/);
  });

  it("L4: returns cut-off arguments untouched", async () => {
    const { send } = await wire(model, [
      sse(anthropic.start, ...anthropic.call(0, '{"pa'), ...anthropic.finish("max_tokens")),
    ]);
    expect(await send()).toMatchObject({ finish: "length", parts: [{ name: "read", input: '{"pa' }] });
  });
});

describe("OpenAI", () => {
  const model = "openai/gpt-5";

  it("stores nothing and replays encrypted reasoning", async () => {
    const summary = { item_id: "rs_1", output_index: 0, summary_index: 0 };
    const { send, requests } = await wire(model, [
      sse(
        openai.start,
        { type: "response.output_item.added", output_index: 0, item: { type: "reasoning", id: "rs_1" } },
        { type: "response.reasoning_summary_part.added", ...summary },
        { type: "response.reasoning_summary_text.delta", ...summary, delta: "Look." },
        { type: "response.reasoning_summary_part.done", ...summary },
        {
          type: "response.output_item.done",
          output_index: 0,
          item: { type: "reasoning", id: "rs_1", encrypted_content: "SEALED" },
        },
        ...openai.callStart(PATH),
        openai.callEnd(PATH),
        openai.finish(),
      ),
    ]);
    await send(historyAfter(model, await send()));
    expect(requests[1]).toMatchObject({ url: "/v1/responses", headers: { authorization: `Bearer ${KEY}` } });
    expect(requests[1]?.body).toMatchObject({
      store: false,
      prompt_cache_key: "c1",
      include: ["reasoning.encrypted_content"],
      tools: [{ name: "read", strict: false }],
      input: [
        { role: "developer" },
        { role: "user" },
        { type: "reasoning", encrypted_content: "SEALED", summary: [{ text: "Look." }] },
        { type: "function_call", call_id: "abcDEF123", arguments: '{"path":"a"}' },
        { type: "function_call_output", call_id: "abcDEF123", output: "contents" },
      ],
    });
  });

  it("L4: returns a call that never ended", async () => {
    const { send } = await wire(model, [
      sse(openai.start, ...openai.callStart('{"pa'), openai.finish("max_output_tokens")),
    ]);
    expect(await send()).toMatchObject({ finish: "length", parts: [{ name: "read", input: '{"pa' }] });
  });

  it.each([
    ["context_length_exceeded", "Your input exceeds the context window of this model.", "overflow"],
    ["insufficient_quota", "You exceeded your current quota.", "fatal"],
  ])("classifies a response that fails with %s", async (code, message, failure) => {
    const { send } = await wire(model, [
      sse(openai.start, { type: "response.failed", sequence_number: 1, response: { error: { code, message } } }),
    ]);
    await expect(send()).rejects.toMatchObject({ failure, message: expect.stringContaining(message) });
  });
});

describe("Google", () => {
  const model = "google/gemini-3-pro-preview";

  it("L11: sends a thought signature back with its call", async () => {
    const call = { functionCall: { name: "read", args: { path: "a" } }, thoughtSignature: "SIG" };
    const { send, requests } = await wire(model, [
      sse(google.parts({ text: "Look.", thought: true }), google.parts(call), google.finish()),
    ]);
    const answer = await send();
    expect(answer).toMatchObject({
      finish: "tool_calls",
      parts: [{ type: "reasoning", text: "Look." }, { type: "call" }],
    });
    await send(historyAfter(model, answer));
    expect(requests[1]).toMatchObject({
      url: "/v1/models/gemini-3-pro-preview:streamGenerateContent?alt=sse",
      headers: { "x-goog-api-key": KEY },
    });
    expect(requests[1]?.body.contents[1].parts.at(-1)).toMatchObject(call);
    expect(requests[1]?.body.contents[2].parts).toMatchObject([{ functionResponse: { name: "read" } }]);
  });

  it("reports a filtered answer", async () => {
    const { send } = await wire(model, [sse(google.finish("SAFETY"))]);
    expect(await send()).toMatchObject({ finish: "filtered", parts: [] });
  });
});

it.each([
  ["anthropic/claude-sonnet-4-5", "low", { thinking: { type: "enabled", budget_tokens: 2048 } }],
  ["anthropic/claude-opus-4-20250514", "high", { thinking: { type: "enabled" }, max_tokens: 32000 }],
  ["anthropic/claude-opus-4-7", "high", { thinking: { type: "adaptive" }, output_config: { effort: "high" } }],
  ["openai/gpt-5", "none", { reasoning: { effort: "minimal" } }],
  ["openai/gpt-5.2", "high", { reasoning: { effort: "high", summary: "auto" } }],
  ["google/gemini-2.5-flash", "none", { generationConfig: { thinkingConfig: { thinkingBudget: 0 } } }],
  ["google/gemini-3-pro-preview", "low", { generationConfig: { thinkingConfig: { thinkingLevel: "low" } } }],
  [
    "openrouter/anthropic/claude-sonnet-4.5",
    "low",
    { model: "anthropic/claude-sonnet-4.5", reasoning: { effort: "low" } },
  ],
  ["deepseek/deepseek-chat", "high", { thinking: { type: "enabled" } }],
  ["ollama/qwen3:8b", "medium", { reasoning_effort: "medium" }],
] as const)("maps effort for %s at %s", async (model, effort, expected) => {
  const { models, request } = await wire(model, []);
  expect(JSON.parse(await models.body(await request(undefined, effort)))).toMatchObject(expected);
});
