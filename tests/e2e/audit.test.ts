import { writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
beforeAll(async () => {
  stack = await startStack();
  writeFileSync(join(stack.home(), "habitat.json"), JSON.stringify({ permissions: { deny: ["git push"] } }));
});
afterAll(() => stack.close());

const FIELDS = `at kind tool subject outcome exitCode reason allowedBy deniedBy files { path change to }
  outpostInstanceId hostname workspaceRoot conversation { id }`;
const page = async (args, token) =>
  (await stack.gql(`{ audit(${args}) { next entries { ${FIELDS} } } }`, {}, token)).audit;
const oldestFirst = async ({ id }, args = "") => (await page(`conversationId: "${id}" ${args}`)).entries.reverse();
const shell = (command) => call("terminal_run", { command });
const write = (path) => call("file_write", { path, content: "1" });

it("says what ran and changed, where and with what outcome, and filters and pages it", async () => {
  const folder = stack.folder({ "a.txt": "hello\n" });
  const conversation = await stack.converse(folder);
  const move = call("file_move", { path: "b", to: "c" });
  await conversation.turn([call("file_read", { path: "a.txt" }), write("b"), move, shell("true\nexit 3"), shell("")]);
  const all = await oldestFirst(conversation);
  expect(all).toMatchObject([
    { kind: "FILE", outcome: "SUCCEEDED", allowedBy: "mode:auto", files: [{ path: "b", change: "CREATED" }] },
    { kind: "FILE", files: [{ path: "b", change: "MOVED", to: "c" }] },
    { kind: "COMMAND", subject: "true\nexit 3", outcome: "FAILED", exitCode: 3, files: [] },
    { outcome: "NOT_RUN", allowedBy: null },
  ]);
  const { instanceId } = stack.probe;
  expect(all[0]).toMatchObject({ outpostInstanceId: instanceId, hostname: hostname(), workspaceRoot: folder.root });
  expect(await oldestFirst(conversation, "kind: FILE")).toEqual(all.slice(0, 2));
  expect(await oldestFirst(conversation, `outpostInstanceId: "${instanceId}" from: "2000-01-01"`)).toEqual(all);
  expect(await oldestFirst(conversation, 'outpostInstanceId: "other"')).toEqual([]);
  expect(await oldestFirst(conversation, `from: "${all[1].at}" to: "${all[2].at}"`)).toEqual([all[1]]);
  expect(await oldestFirst(conversation, 'to: "2000-01-01T09:30+08:00"')).toEqual([]);
  const { next } = await page("limit: 3");
  expect(await page(`limit: 3 before: "${next}"`)).toEqual({ next: null, entries: [all[0]] });
});

it("names who approved and who denied, for a guarded read too", async () => {
  const conversation = await stack.converse(stack.folder({ ".env": "KEY=1" }), { mode: "ASK" });
  const fetching = call("web_fetch", { url: stack.url });
  let pos = await conversation.send([shell("touch a"), fetching, call("file_read", { path: ".env" })]);
  for (const decision of ["ONCE", "DENY", "ONCE"]) {
    const asked = await conversation.event("ApprovalRequested", pos);
    pos = asked.pos;
    expect((await oldestFirst(conversation)).at(-1)).toMatchObject({ outcome: "PENDING", allowedBy: null });
    await conversation.approve(asked.data.callId, decision);
  }
  await conversation.event("TurnEnded");
  expect(await oldestFirst(conversation)).toMatchObject([
    { kind: "COMMAND", outcome: "SUCCEEDED", allowedBy: "user:operator" },
    { kind: "FETCH", subject: stack.url, outcome: "DENIED", deniedBy: "user:operator", allowedBy: null },
    { kind: "READ", subject: ".env", outcome: "SUCCEEDED", allowedBy: "user:operator" },
  ]);
});

it.each([
  ["plan mode", "PLAN", write("a")],
  ["a rule", "AUTO", shell("git push")],
  ["an unattended turn", "ASK", shell("touch a")],
  ["an unattended turn, of a read", "ASK", call("file_read", { path: ".env" })],
])("records a denial by %s", async (_, mode, step) => {
  const conversation = await stack.converse(stack.folder({ ".env": "KEY=1" }), { mode });
  const { results } = await conversation.turn([step], { unattended: true });
  expect(await oldestFirst(conversation)).toMatchObject([
    { outcome: "DENIED", deniedBy: "policy", reason: results[0].output },
  ]);
});

it("keeps what was undone or rewound, counts a fork's own calls only, and forgets what was deleted", async () => {
  const conversation = await stack.converse(stack.folder());
  const { events, pos } = await conversation.turn([write("a")]);
  const fork = stack.conversation((await conversation.mutate("forkConversation", `pos: ${pos}`)).id);
  await fork.turn([shell("true")]);
  for (const name of ["undoTurn", "redoTurn"]) await conversation.mutate(name);
  await conversation.mutate("rewindConversation", `pos: ${events[0].pos} files: false`);
  expect(await oldestFirst(conversation)).toMatchObject([
    { tool: "file_write" },
    { tool: "undo", allowedBy: "user:operator", files: [{ path: "a", change: "REVERTED" }] },
    { tool: "redo", allowedBy: "user:operator", files: [{ path: "a", change: "RESTORED" }] },
  ]);
  await conversation.mutate("deleteConversation", "", "");
  expect(await oldestFirst(conversation)).toEqual([]);
  expect(await oldestFirst(fork)).toMatchObject([{ subject: "true" }]);
});

it("refuses bad arguments, and an outpost's token", async () => {
  for (const args of [
    'from: "yesterday"',
    'to: "2026-02-30"',
    'to: "2026-03-01T09:00:00"',
    'before: "x"',
    "limit: 501",
  ]) {
    await expect(page(args), args).rejects.toMatchObject({ code: "BAD_INPUT" });
  }
  await expect(page("limit: 1", stack.outpostToken)).rejects.toMatchObject({ code: "FORBIDDEN" });
});
