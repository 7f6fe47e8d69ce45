import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { splitName } from "../../commands/agent/model/providers.ts";
import type { HistoryMessage } from "../../domain/model/types.ts";
import { KEY, modelsWith, user, wire } from "../support/wire-client.ts";
import { FORMATS } from "../support/wire-formats.ts";
import { broken, json, sse, stalled } from "../support/wire-server.ts";

describe.each(FORMATS)("$model", ({ model, hi, end, error, ping }) => {
  const ok = sse(...hi, ...end);
  const step = (args: unknown, output: string): HistoryMessage[] => [
    {
      role: "assistant",
      pos: 2,
      model,
      parts: [
        { type: "text", text: " " },
        { type: "call", callId: "abcDEF123", name: "read", args },
      ],
    },
    { role: "tool", pos: 3, results: [{ callId: "abcDEF123", name: "read", ok: true, output }] },
  ];

  it("streams text, prices cached tokens apart and reuses the connection", async () => {
    const models = { [splitName(model).id]: { price: { input: 10, output: 100, cacheRead: 1 } } };
    const { send, requests } = await wire(model, [ok], { models });
    const deltas: string[] = [];
    const answer = await send(undefined, { onDelta: (type, text) => deltas.push(`${type}:${text}`) });
    expect(deltas).toEqual(["text:Hi"]);
    expect(answer).toMatchObject({ parts: [{ type: "text", text: "Hi" }], finish: "stop" });
    expect(answer.usage).toMatchObject({ input: 1000, output: 10, cacheRead: 800, cost: 0.0038 });
    await send();
    await send();
    expect(new Set(requests.map(({ port }) => port)).size).toBeLessThan(3);
  });

  it("rebuilds each body byte for byte, with no settings, as the history grows and changes", async () => {
    const { send, request, requests } = await wire(model, [ok]);
    const first = user("héllo 🌍");
    const long = [first, ...step({ path: "a" }, "A")];
    for (const messages of [
      [first],
      long,
      [...long, user("x")],
      [...long, user("x"), user("y")],
      [first, ...step({}, "B")],
      [first],
    ]) {
      let hash = "";
      await send(messages, {
        beforeSend: async (given) => {
          hash = given;
        },
      });
      const body = await modelsWith({}).body(structuredClone(await request(messages)));
      expect(requests.at(-1)?.raw).toBe(body);
      expect(hash).toBe(createHash("sha256").update(body).digest("hex"));
    }
  });

  it("sends nothing when beforeSend rejects", async () => {
    const { send, requests } = await wire(model, [ok]);
    const full = new Error("disk full");
    await expect(send(undefined, { beforeSend: () => Promise.reject(full) })).rejects.toBe(full);
    expect(requests).toEqual([]);
  });

  it("sends images from blobs, and says when one is gone", async () => {
    const { send, requests } = await wire(model, [ok]);
    const images = ["png", "gone"].map((blob) => ({ blob, mediaType: "image/png" }));
    await send([{ role: "user", pos: 1, text: "", images }]);
    expect(requests[0]?.raw).toContain(btoa("PNG"));
    expect(requests[0]?.raw).toContain("no longer stored");
  });

  it("L2, L13: sends nothing empty, joins user messages and uses our call ids", async () => {
    const { send, requests } = await wire(model, [ok]);
    const thought: HistoryMessage = {
      role: "assistant",
      pos: 2,
      model,
      parts: [{ type: "reasoning", text: "aborted" }],
    };
    await send([user("one"), thought, user("two"), ...step("{cut", "")]);
    const raw = requests[0]?.raw ?? "";
    expect(raw).toContain("one\\n\\ntwo");
    expect(raw).toContain("(no output)");
    expect(raw).not.toMatch(/aborted|\{cut|:" ?"/);
    expect(raw.match(/abcDEF123/g)).toHaveLength(2);
  });

  it("L3: replaces lone surrogates, and only those", async () => {
    const { send, requests } = await wire(model, [ok]);
    await send([user("a\ud83d 😀 \\ud800"), ...step({ path: "b\ud83d" }, "\ude00c")]);
    for (const kept of ["a\ufffd 😀 \\\\ud800", "b\ufffd", "\ufffdc"]) expect(requests[0]?.raw).toContain(kept);
  });

  it.each([
    ["ends early", sse(...hi), /ended before/],
    ["breaks", broken(...hi), /broke|failed/],
    ["carries an error", sse(...hi, error), /Overloaded/],
    ["opens with an error", sse(error), /Overloaded/],
    ["is a 500", json(500, { error: { message: "Oops" } }), /500: Oops/],
  ])("L5, L6: a stream that %s is one transient failure", async (_, reply, message) => {
    const { send, requests } = await wire(model, [reply]);
    await expect(send()).rejects.toMatchObject({ failure: "transient", message: expect.stringMatching(message) });
    expect(requests).toHaveLength(1);
  });

  it("L7: passes on a short wait", async () => {
    const { send } = await wire(model, [json(429, { error: { message: "Slow down" } }, { "retry-after": "2" })]);
    await expect(send()).rejects.toMatchObject({ failure: "transient", retryAfterMs: 2000 });
  });

  it("L8: pings do not keep a stream alive", async () => {
    const { send } = await wire(model, [stalled(ping, ...hi)], { timeouts: { idleSeconds: 0.05 } });
    await expect(send()).rejects.toMatchObject({
      failure: "transient",
      message: expect.stringContaining("idleSeconds"),
    });
  });

  it("L8: a cancel rejects with its own reason", async () => {
    const { send } = await wire(model, [stalled(ping, ...hi)]);
    const cancel = new AbortController();
    const reason = new Error("cancelled");
    await expect(send(undefined, { signal: cancel.signal, onDelta: () => cancel.abort(reason) })).rejects.toBe(reason);
  });

  it("L9: the wait for the first output has its own limit", async () => {
    const { send } = await wire(model, [stalled(ping)], { timeouts: { firstByteSeconds: 0.05, idleSeconds: 0.001 } });
    await expect(send()).rejects.toMatchObject({
      failure: "transient",
      message: expect.stringContaining("firstByteSeconds"),
    });
  });

  it("keeps the key out of an error that quotes it", async () => {
    const { send, requests } = await wire(model, [json(401, { error: { message: `Bad key ${KEY}` } })]);
    await expect(send()).rejects.toMatchObject({
      failure: "fatal",
      message: `${model}: HTTP 401: Bad key [hidden] Check the API key.`,
    });
    expect(JSON.stringify(requests[0]?.headers)).toContain(KEY);
  });
});
