import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { buildClientSchema, getIntrospectionQuery } from "graphql";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import WebSocket from "ws";
import { LiveConversation } from "../../client/api/live-conversation.ts";
import { CREATE_CONVERSATION, MESSAGES, SEND_MESSAGE } from "../../client/api/operations.ts";
import { OUTPOST_OPERATIONS } from "../../domain/outpost/protocol.ts";
import { foldEvents } from "../../domain/transcript/fold.ts";
import { call, gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
let folder;
let conversation;
beforeAll(async () => {
  stack = await startStack({ habitatEnv: { ANIMA_PUBLIC_URL: "https://anima.example" } });
  folder = stack.folder({ "a.txt": "hello\n", ".env": "KEY=1" });
  conversation = await stack.converse(folder, { mode: "ASK" });
});
afterAll(async () => {
  await stack.close();
  expect(stack.habitat.code, "a refused request must not hold up a clean stop").toBe(0);
});

async function post(headers = {}, body = JSON.stringify({ query: "{ outposts { online } }" })) {
  const all = { "content-type": "application/json", authorization: `Bearer ${stack.token}`, ...headers };
  const sent = request(`${stack.url}/graphql`, { method: "POST", headers: all }).on("error", () => {});
  const [response] = await once(sent.end(body), "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

const rawSocket = (options) =>
  new WebSocket(`${stack.url.replace("http", "ws")}/graphql`, "graphql-transport-ws", options);

describe("access", () => {
  it("needs a token over HTTP and WebSocket, on loopback too (W1)", async () => {
    expect(stack.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect((await fetch(`${stack.url}/healthz`)).status).toBe(200);
    expect((await fetch(`${stack.url}/graphql?query={outposts{online}}`)).status).toBe(401);
    for (const authorization of ["", "Bearer wrong", stack.token]) {
      expect(await post({ authorization })).toMatchObject({
        status: 401,
        body: expect.stringContaining("UNAUTHENTICATED"),
      });
    }
    for (const first of [
      { type: "connection_init" },
      { type: "subscribe", id: "1", payload: { query: "{ outposts { online } }" } },
    ]) {
      const socket = rawSocket();
      await once(socket, "open");
      socket.send(JSON.stringify(first));
      expect([4401, 4403]).toContain((await once(socket, "close"))[0]);
    }
  });

  it("refuses a foreign Host or Origin, and a form's content type (W2)", async () => {
    expect((await post({ host: "evil.example" })).status).toBe(403);
    for (const origin of ["https://evil.example", "null", "http://127.0.0.1:1"])
      expect((await post({ origin })).status).toBe(403);
    expect((await post({ "content-type": "text/plain" })).status).toBe(415);
    expect((await once(rawSocket({ origin: "https://evil.example" }), "error"))[0].message).toContain("403");
    expect((await post({ host: "localhost:9", origin: "http://localhost:9" })).status).toBe(200);
    const proxied = await post({ host: "anima.example", origin: "https://anima.example" });
    expect(proxied.status).toBe(200);
    expect(proxied.headers["access-control-allow-origin"]).toBeUndefined();
  });

  it("holds each role to its own operations", async () => {
    const viewer = await stack.createToken("viewer");
    const id = `conversationId: "${conversation.id}"`;
    const forbidden = (query, token) =>
      expect(stack.gql(query, {}, token)).rejects.toMatchObject({ code: "FORBIDDEN" });
    expect((await stack.gql(`{ events(${id}) { type } }`, {}, viewer)).events[0].type).toBe("ConversationCreated");
    await forbidden(`mutation { sendMessage(${id} text: "hi") { id } }`, viewer);
    await forbidden(`{ outpostExec(${id} tool: "file_list") { ok } }`, viewer);
    await forbidden("{ conversations { id } }", stack.outpostToken);
    await forbidden(`mutation { publishToolResult(${id} callId: "c" result: {}) }`, stack.outpostToken);
    const spying = await stack.subscribe(
      `subscription { conversationEvents(${id}) { pos } }`,
      {},
      stack.connect(stack.outpostToken),
    );
    await expect(spying.until(() => true)).rejects.toMatchObject({ code: "FORBIDDEN" });
  });

  it("lets an outpost speak only for its own instance", async () => {
    const connection = stack.connect(stack.outpostToken);
    const attach = async (identity) => {
      const hello = { appId: "coding", bootId: "another-boot", hostname: "other", os: "linux", running: [], identity };
      return (await stack.subscribe(OUTPOST_OPERATIONS.attach, { hello }, connection)).until(() => true);
    };
    await expect(attach({ instanceId: stack.probe.instanceId, key: "guess" })).rejects.toMatchObject({
      code: "FORBIDDEN",
    });
    await attach();
    const forged = { conversationId: conversation.id, callId: "c", result: { ok: true, output: "forged" } };
    await expect(connection.request(OUTPOST_OPERATIONS.publishToolResult, forged)).rejects.toMatchObject({
      code: "FORBIDDEN",
    });
    connection.close();
  });

  it("closes the connections of a revoked token", async () => {
    const token = await stack.createToken("operator", "leaver");
    const socket = await stack.connect(token).socket();
    expect((await stack.run("anima", ["token", "list"])).stdout).toMatch(/leaver +operator/);
    await stack.run("anima", ["token", "revoke", "leaver"]);
    expect(await socket.closed).toMatchObject({ code: "UNAUTHENTICATED" });
    await expect(stack.gql("{ outposts { online } }", {}, token)).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
  });
});

describe("limits", () => {
  it("refuses a large request, a deep or invalid query, and a long message, and stores nothing", async () => {
    const { headPos } = await conversation.get("headPos");
    expect((await post({ "content-length": String(17 * 2 ** 20) }, "{")).status).toBe(413);
    const deep = `{ __type(name: "Query") { ${"ofType { ".repeat(18)} name ${"}".repeat(18)} } }`;
    const send = (text) => stack.gql(SEND_MESSAGE, { conversationId: conversation.id, text });
    for (const refused of [
      () => stack.gql(deep),
      () => stack.gql("{ nothing }"),
      () => send("x".repeat(600_000)),
      () => send(" "),
    ]) {
      await expect(refused()).rejects.toMatchObject({ code: "BAD_INPUT" });
    }
    const invalid = await stack.subscribe("subscription { conversationChanged { nothing } }");
    await expect(invalid.until(() => true)).rejects.toMatchObject({ code: "BAD_INPUT" });
    expect(await conversation.get("headPos")).toEqual({ headPos });
  });
});

describe("replies", () => {
  it("answer standard introspection", async () => {
    expect(buildClientSchema(await stack.gql(getIntrospectionQuery())).getType("Conversation")).toBeDefined();
  });

  it("name the cause of a bad operation, with a code, on a socket as over HTTP", async () => {
    for (const [query, cause] of [
      ["{ nope }", "nope"],
      ["{ outposts {", "Syntax"],
      ["query ($id: ID!) { conversation(id: $id) { id } }", "$id"],
      ["query A { outposts { online } } query B { outposts { online } }", "operation"],
      [`subscription { conversationChanged { ${"id ".repeat(6000)} } }`, "tokens"],
      ["subscription ($id: ID!) { conversationEvents(conversationId: $id) { pos } }", "$id"],
    ]) {
      const expected = { code: "BAD_INPUT", message: expect.stringContaining(cause) };
      await expect(stack.connection.request(query, {}), query).rejects.toMatchObject(expected);
      await expect(stack.gql(query), query).rejects.toMatchObject({ code: "BAD_INPUT" });
    }
    await expect(stack.gql("subscription { attach(hello: {}) }")).rejects.toThrow("WebSocket");
  });

  it("are paged by size too, so that a socket survives them", async () => {
    const large = await stack.converse();
    const { hold } = gate();
    await large.send([{ text: "…", hold }]);
    for (let count = 0; count < 12; count++) await large.send("x".repeat(500_000));
    const { messages } = await stack.connection.request(MESSAGES, { conversationId: large.id, limit: 50 });
    expect(messages).toMatchObject({ hasMoreBefore: true, items: { length: 9 } });
    await large.mutate("cancelTurn");
  });
});

describe("workspaces", () => {
  const create = (input) =>
    stack.gql(CREATE_CONVERSATION, { input: { outpostInstanceId: stack.probe.instanceId, ...input } });

  it("are checked on the outpost at creation", async () => {
    for (const workspaceRoot of [folder.path("missing"), folder.path("a.txt"), "relative", ""]) {
      await expect(create({ workspaceRoot }), workspaceRoot).rejects.toMatchObject({
        code: expect.stringMatching(/BAD_INPUT|NOT_FOUND/),
      });
    }
    await expect(create({ workspaceRoot: folder.root, outpostInstanceId: "nobody" })).rejects.toMatchObject({
      code: "NOT_FOUND",
    });
  });

  it("are browsed through outpostExec, which only reads and stores nothing", async () => {
    const { headPos } = await conversation.get("headPos");
    const exec = async (tool, args) => {
      const query = `query ($args: JSON) { outpostExec(conversationId: "${conversation.id}", tool: "${tool}", args: $args) { ok output } }`;
      return (await stack.gql(query, { args })).outpostExec;
    };
    expect(await exec("file_read", { path: "a.txt" })).toMatchObject({
      ok: true,
      output: expect.stringContaining("hello"),
    });
    for (const path of ["../habitat/anima/anima.db", ".env"])
      expect((await exec("file_read", { path })).ok).toBe(false);
    await expect(exec("terminal_run", { command: "true" })).rejects.toMatchObject({ code: "FORBIDDEN" });
    expect(await conversation.get("headPos")).toEqual({ headPos });
  });

  it("follow their outpost, which keeps its id and limits", async () => {
    const changes = await stack.subscribe("subscription { outpostChanged { instanceId online } }");
    const probe = await stack.startProbe({ machine: "server", args: ["--root", folder.root] });
    const { instanceId } = probe;
    await expect(create({ workspaceRoot: stack.folder().root, outpostInstanceId: instanceId })).rejects.toMatchObject({
      code: "FORBIDDEN",
    });
    await probe.stop();
    await changes.until((outpost) => outpost.instanceId === instanceId && !outpost.online);
    await expect(create({ workspaceRoot: folder.root, outpostInstanceId: instanceId })).rejects.toMatchObject({
      code: "OUTPOST_OFFLINE",
    });
    expect((await stack.startProbe({ machine: "server" })).instanceId).toBe(instanceId);
  });
});

describe("reading", () => {
  it("feeds lists from the projection", async () => {
    const changes = await stack.subscribe("subscription { conversationChanged { id title status } }");
    const { id, send, mutate } = await stack.converse();
    await send([{ text: "…", hold: gate().hold }]);
    await changes.until((row) => row.id === id && row.title === "Scripted title" && row.status === "RUNNING");
    await mutate("cancelTurn");
    expect((await stack.gql("{ conversations { id } }")).conversations[0]).toEqual({ id });
    await mutate("archiveConversation");
    expect((await stack.gql("{ conversations(archived: true) { id } }")).conversations).toEqual([{ id }]);
  });

  it("lets a live view drop its older pages, and load them again (S7)", async ({ signal }) => {
    const long = await stack.converse(folder);
    const live = new LiveConversation(stack.connection, long.id);
    void live.follow(signal);
    await expect.poll(() => live.snapshot.loaded).toBe(true);
    const reads = (step) => ({
      tools: Array.from({ length: 150 }, (_, limit) => ({ name: "file_list", args: { limit: step + limit } })),
    });
    await long.turn([1, 2, 3].map(reads));
    await expect.poll(() => live.snapshot.state.turn).toBeNull();
    const all = live.snapshot.items;
    live.trim();
    expect(live.snapshot.items).toEqual(all.slice(-200));
    while (live.snapshot.hasMoreBefore) await live.loadOlder();
    expect(live.snapshot.items).toEqual(all);
  });

  it("pages messages, and a page in mid-turn continues into the same transcript", async () => {
    const paged = await stack.converse(folder);
    for (let turn = 0; turn < 4; turn++)
      await paged.turn([call("file_read", { path: "a.txt" }), { text: `Answer ${turn}` }]);
    const { hold, open } = gate();
    const sentAt = await paged.send([{ text: "Streaming", hold, ...call("file_list") }]);
    await paged.event("TextStreamed", sentAt);
    const { messages } = await stack.gql(MESSAGES, { conversationId: paged.id, limit: 3 });
    const resumed = stack.watch(paged.id, messages.conversation.state.headPos);
    open();
    await Promise.all([resumed.event("TurnEnded"), paged.event("TurnEnded", sentAt)]);
    expect(resumed.events[0].pos).toBe(messages.conversation.state.headPos + 1);

    const items = foldEvents(
      resumed.events,
      messages.items.map(({ item }) => item),
    );
    for (let more = messages.hasMoreBefore; more;) {
      const older = (await stack.gql(MESSAGES, { conversationId: paged.id, limit: 4, beforePos: items[0].pos }))
        .messages;
      items.unshift(...older.items.map(({ item }) => item));
      more = older.hasMoreBefore;
    }
    expect(items).toEqual(foldEvents(paged.events));
    expect(await paged.items()).toEqual(items);
    expect(paged.events.map(({ pos }) => pos)).toEqual(paged.events.map((_, index) => index + 1));
  });
});
