import { existsSync, symlinkSync } from "node:fs";
import { afterAll, beforeAll, expect, it } from "vitest";
import { RESOLVE_APPROVAL } from "../../client/api/operations.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
beforeAll(async () => {
  stack = await startStack({ habitatEnv: { ANIMA_MODEL_API_KEY: "sk-test-secret" } });
});
afterAll(() => stack.close());

const shell = (command) => call("terminal_run", { command });

it("in ask mode, lands edits at once and waits before a command", async () => {
  const repository = stack.repository();
  const conversation = await stack.converse(repository, { mode: "ASK" });
  await conversation.send([call("file_write", { path: "a", content: "1" }), shell("git status"), shell("touch b")]);
  const { callId } = (await conversation.event("ApprovalRequested")).data;
  expect(conversation.all("ToolCallCompleted")).toMatchObject([{ ok: true }, { ok: true }]);
  expect((await conversation.get("status")).status).toBe("AWAITING_APPROVAL");
  expect(existsSync(repository.path("b"))).toBe(false);
  await conversation.approve(callId);
  await conversation.event("TurnEnded");
  expect(existsSync(repository.path("b"))).toBe(true);
  expect(conversation.all("ToolCallDispatched").at(-1).allowedBy).toBe("user:operator");
  await expect(conversation.approve(callId)).rejects.toMatchObject({ code: "CONFLICT" });
});

it("tells the model of a denial, with the user's reason", async () => {
  const folder = stack.folder();
  const conversation = await stack.converse(folder, { mode: "ASK" });
  await conversation.send([shell("touch b")]);
  const { callId } = (await conversation.event("ApprovalRequested")).data;
  await conversation.mutate("resolveApproval", `callId: "${callId}" decision: DENY feedback: "use make"`);
  expect((await conversation.event("ToolCallCompleted")).data).toMatchObject({
    ok: false,
    output: expect.stringContaining("use make"),
  });
  expect(existsSync(folder.path("b"))).toBe(false);
});

it("keeps an always grant for that workspace until it is revoked", async () => {
  const [repository, other] = [stack.repository(), stack.repository()];
  const asks = async (workspace, command) => {
    const conversation = await stack.converse(workspace, { mode: "ASK" });
    return !(await conversation.turn([shell(command)], { unattended: true })).results[0].ok;
  };
  const first = await stack.converse(repository, { mode: "ASK" });
  await first.send([shell("git log")]);
  await first.approve((await first.event("ApprovalRequested")).data.callId, "ALWAYS");
  expect(await asks(repository, "git log -1")).toBe(false);
  expect(await asks(repository, "git log && touch x")).toBe(true);
  expect(await asks(other, "git log")).toBe(true);

  const { grants } = await stack.gql("{ grants { id outpostInstanceId workspaceRoot pattern by } }");
  expect(grants).toMatchObject([{ workspaceRoot: repository.root, pattern: "git log", by: "operator" }]);
  await stack.gql(
    `mutation { revokeGrant(outpostInstanceId: "${grants[0].outpostInstanceId}", id: "${grants[0].id}") }`,
  );
  expect(await asks(repository, "git log")).toBe(true);
});

it("grants nothing through an answer that came too late", async () => {
  const conversation = await stack.converse(stack.folder(), { mode: "ASK" });
  await conversation.send([shell("touch made")]);
  const call = { conversationId: conversation.id, callId: (await conversation.event("ApprovalRequested")).data.callId };
  const [always] = await Promise.allSettled(
    ["ALWAYS", "DENY"].map((decision) => stack.connection.request(RESOLVE_APPROVAL, { ...call, decision })),
  );
  const { grants } = await stack.gql("{ grants { pattern } }");
  expect(grants.some(({ pattern }) => pattern.startsWith("touch"))).toBe(always.status === "fulfilled");
});

it.each([
  ["AUTO", true],
  ["PLAN", false],
])("judges a waiting call again when the mode becomes %s", async (mode, ok) => {
  const conversation = await stack.converse(stack.folder(), { mode: "ASK" });
  await conversation.send([shell("touch made")]);
  await conversation.event("ApprovalRequested");
  await conversation.mutate("configureConversation", `mode: ${mode}`);
  expect((await conversation.event("ToolCallCompleted")).data.ok).toBe(ok);
});

it("asks before a secret is read or a hook is written, by the real path", async () => {
  const repository = stack.repository({ ".env": "KEY=hunter2" });
  symlinkSync(".env", repository.path("innocent"));
  const conversation = await stack.converse(repository, { mode: "ASK" });
  await conversation.send([
    call("file_read", { path: "innocent" }),
    call("file_write", { path: ".git/hooks/x", content: "1" }),
  ]);
  const read = await conversation.event("ApprovalRequested");
  expect(read.data.reason).toContain(".env");
  expect(JSON.stringify(conversation.events)).not.toContain("hunter2");
  await conversation.approve(read.data.callId);
  await conversation.approve((await conversation.event("ApprovalRequested", read.pos)).data.callId);
  await conversation.event("TurnEnded");
  expect(conversation.all("ToolCallCompleted")).toMatchObject([
    { output: expect.stringContaining("hunter2") },
    { ok: true },
  ]);
  expect(repository.read(".git/hooks/x")).toBe("1");
});

it("in plan mode, only reads, until the mode is changed", async () => {
  const repository = stack.repository({ a: "1" });
  const conversation = await stack.converse(repository, { mode: "PLAN" });
  const write = call("file_write", { path: "a", content: "2" });
  const { results } = await conversation.turn([
    call("file_read", { path: "a" }),
    shell("git status"),
    write,
    shell("rm a"),
  ]);
  expect(results.map(({ ok }) => ok)).toEqual([true, true, false, false]);
  expect(repository.read("a")).toBe("1");
  await conversation.mutate("configureConversation", "mode: ASK");
  await conversation.turn([write]);
  expect(repository.read("a")).toBe("2");
});

it("keeps Anima's secrets from commands, from file tools and from the log (T4)", async () => {
  const conversation = await stack.converse(stack.folder({}, "laptop"));
  const { results } = await conversation.turn([shell("env"), call("file_list", { path: "anima" })]);
  expect(results.map(({ ok }) => ok)).toEqual([true, false]);
  expect(JSON.stringify(conversation.events)).not.toMatch(new RegExp(`${stack.outpostToken}|sk-test-secret`));
});
