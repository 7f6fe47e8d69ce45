import { expect, it } from "vitest";
import { historyAfter, user, wire } from "../support/wire-client.ts";
import { chat } from "../support/wire-formats.ts";
import { frames, json, sse, stalled, type WireReply } from "../support/wire-server.ts";

const MODEL = "openai-compatible/local";
const answerTo = async (...events: unknown[]) => (await wire(MODEL, [sse(...events, chat.finish(), "[DONE]")])).send();
const piece = (name: string | undefined, input: unknown, more = {}) =>
  chat.call({ ...more, function: { name, arguments: input } });
const [A, B] = ['{"path":"a"}', '{"path":"b"}'];

it.each([
  ["no index, type or id", [piece("read", '{"path":'), piece(undefined, '"a"}')], [A]],
  ["a late name", [piece(undefined, '{"path":', { index: 0 }), piece("read", '"a"}', { index: 0 })], [A]],
  ["the name in every piece", [piece("read", '{"path":'), piece("read", '"a"}'), piece("read", "")], [A]],
  ["a new id in every piece", [piece("read", '{"path":', { id: "1" }), piece(undefined, '"a"}', { id: "2" })], [A]],
  ["arguments as an object", [piece("read", { path: "a" })], [A]],
  ["two calls with no index", [piece("read", A), piece("read", B)], [A, B]],
  [
    "two calls with one index",
    [piece("read", A, { index: 0, id: "1" }), piece("read", B, { index: 0, id: "2" })],
    [A, B],
  ],
  [
    "two calls with one id",
    [piece("read", A, { index: 0, id: "r:0" }), piece("read", B, { index: 1, id: "r:0" })],
    [A, B],
  ],
  [
    "interleaved calls",
    [piece("read", "", { index: 1 }), piece("read", B, { index: 2 }), piece(undefined, A, { index: 1 })],
    [A, B],
  ],
  ["malformed arguments (L4)", [piece("read", '{"path": "a')], ['{"path": "a']],
])("L14: assembles %s", async (_, events, inputs) => {
  const { parts, finish } = await answerTo(...events);
  expect(parts).toEqual(inputs.map((input) => ({ type: "call", name: "read", input })));
  expect(finish).toBe("tool_calls");
});

it.each([
  [[{ reasoning_content: "Lo" }, { reasoning_content: "ok." }], { reasoning_content: "Look." }],
  [
    [
      { reasoning: "Lo", reasoning_details: [{ type: "reasoning.text", index: 0, text: "Lo" }] },
      { reasoning: "ok.", reasoning_details: [{ type: "reasoning.text", index: 0, text: "ok.", signature: "SIG" }] },
    ],
    { reasoning: "Look.", reasoning_details: [{ type: "reasoning.text", index: 0, text: "Look.", signature: "SIG" }] },
  ],
])("L11: sends reasoning back in the field it came in, to its own model only", async (deltas, expected) => {
  const extra_content = { google: { thought_signature: "SIG" } };
  const { send, requests } = await wire(MODEL, [
    sse(...deltas.map(chat.delta), piece("read", A, { extra_content }), chat.finish()),
  ]);
  const answer = await send();
  await send(historyAfter(MODEL, answer));
  await send(historyAfter("other/model", answer));
  expect(requests[1]?.body.messages[2]).toMatchObject({ ...expected, tool_calls: [{ extra_content }] });
  expect(requests[2]?.raw).not.toMatch(/Look|SIG/);
});

it("L16: warns when the server counted far fewer tokens than were sent", async () => {
  const { send } = await wire(
    MODEL,
    [4096, 8000].map((count) => sse(chat.finish(), chat.usage(count))),
  );
  const prompt = [user("abc ".repeat(9000))];
  expect((await send(prompt)).warning).toMatch(/4096 tokens.*OLLAMA_CONTEXT_LENGTH/);
  expect((await send(prompt)).warning).toBeUndefined();
});

it("L17: estimates missing usage, and leaves its cost unknown", async () => {
  const models = { local: { price: { input: 1, output: 1 } } };
  const { send } = await wire(MODEL, [sse(chat.delta({ content: "abc ".repeat(10) }), chat.finish())], { models });
  const { usage } = await send([user("abc ".repeat(1000))]);
  expect(usage).toMatchObject({ input: expect.closeTo(1000, -2), output: 10, cost: null, estimated: true });
});

it("returns at the closing mark though the server keeps the stream open", async () => {
  const { send } = await wire(MODEL, [stalled(": ping\n\n", chat.delta({ content: "Hi" }), chat.finish(), "[DONE]")]);
  expect((await send()).parts).toEqual([{ type: "text", text: "Hi" }]);
});

it("reads CRLF frames that are split inside a character", async () => {
  const bytes = Buffer.from(frames([chat.delta({ content: "😀" }), chat.finish()]).replaceAll("\n", "\r\n"));
  const cut = bytes.indexOf("😀") + 2;
  const { send } = await wire(MODEL, [
    (response) => response.write(bytes.subarray(0, cut), () => response.end(bytes.subarray(cut))),
  ]);
  expect((await send()).parts).toEqual([{ type: "text", text: "😀" }]);
});

it("reads a server that ignores the request to stream", async () => {
  const { send } = await wire(MODEL, [
    json(200, { choices: [{ message: { content: "Hi" }, finish_reason: "length" }] }),
  ]);
  expect(await send()).toMatchObject({ parts: [{ text: "Hi" }], finish: "length" });
});

it.each([
  ["a web page", json(200, "<html>", { "content-type": "text/html" })],
  ["a redirect", json(307, "", { location: "/elsewhere" })],
])("points to the base URL after %s", async (_, reply) => {
  const { send, requests } = await wire(MODEL, [reply]);
  await expect(send()).rejects.toMatchObject({ failure: "fatal", message: expect.stringContaining("base URL") });
  expect(requests).toHaveLength(1);
});

it.each([
  [400, "prompt is too long: 210000 tokens > 200000 maximum", "overflow"],
  [400, "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000", "overflow"],
  [400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).", "overflow"],
  [400, "This model's maximum context length is 4096 tokens. However, you requested 9000 tokens.", "overflow"],
  [400, "The decoder prompt (length 9000) is longer than the maximum model length of 4096.", "overflow"],
  [400, "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it", "overflow"],
  [500, "Context size has been exceeded.", "overflow"],
  [413, "Request Entity Too Large", "overflow"],
  [400, "messages.1.content.0: Invalid `signature` in `thinking` block", "signature"],
  [400, "Function call is missing a thought_signature in functionCall parts.", "signature"],
  [400, "The encrypted content for item rs_1 could not be verified.", "signature"],
  [429, "You exceeded your current quota, please check your plan and billing details.", "fatal"],
  [429, "Rate limit reached", "transient"],
  [402, "Insufficient Balance", "fatal"],
  [404, "model not found", "fatal"],
  [529, "Overloaded", "transient"],
])("classifies %i %s", async (status, message, failure) => {
  const { send } = await wire(MODEL, [json(status, { error: { message } })]);
  await expect(send()).rejects.toMatchObject({ failure, message: expect.stringContaining(message) });
});

it("L6, L7: tells a spent quota from a per-minute one by the wait", async () => {
  const message = "You exceeded your current quota";
  const { send } = await wire(MODEL, [
    json(429, { error: { message } }, { "retry-after": String(16 * 86_400) }),
    json(429, [{ error: { message, details: [{ retryDelay: "23s" }] } }]),
  ]);
  await expect(send()).rejects.toMatchObject({ failure: "fatal" });
  await expect(send()).rejects.toMatchObject({ failure: "transient", retryAfterMs: 23_000 });
});

it("moves to a new connection when the server has closed the pooled one, but not twice", async () => {
  const hangUp: WireReply = (response) => response.destroy();
  const ok = sse(chat.delta({ content: "Hi" }), chat.finish());
  const { send, requests } = await wire(MODEL, [ok, hangUp, ok, hangUp]);
  await send();
  expect((await send()).parts).toEqual([{ type: "text", text: "Hi" }]);
  await expect(send()).rejects.toMatchObject({ failure: "transient" });
  expect(requests).toHaveLength(5);
});
