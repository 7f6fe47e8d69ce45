import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { afterAll, beforeAll, expect, it } from "vitest";
import { LIMITS } from "../../domain/limits.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
beforeAll(async () => {
  stack = await startStack();
});
afterAll(() => stack.close());

const write = (path, content) => call("file_write", { path, content });
const patch = (path, old_string, new_string) => call("file_patch", { path, old_string, new_string });
const move = (path, to) => call("file_move", { path, to });
const shell = (command) => call("terminal_run", { command });
const conflict = (text) => ({ code: "CONFLICT", message: expect.stringContaining(text) });

/** Every file and link, with its mode and content. */
function snapshot({ root, path }) {
  const entries = fs.readdirSync(root, { recursive: true }).map((name) => [name, fs.lstatSync(path(name))]);
  const digest = (name) =>
    createHash("sha256")
      .update(fs.readFileSync(path(name)))
      .digest("hex");
  return Object.fromEntries(
    entries
      .filter(([, stats]) => !stats.isDirectory())
      .map(([name, stats]) => [name, [stats.mode, stats.isFile() ? digest(name) : fs.readlinkSync(path(name))]]),
  );
}

async function start(files) {
  const folder = stack.folder(files);
  const conversation = await stack.converse(folder);
  /** Gives the position of the turn's message. */
  const edit = async (...steps) => {
    const { results, events } = await conversation.turn(steps);
    expect(results).toMatchObject(steps.map(() => ({ ok: true })));
    return events[0].pos;
  };
  const preview = async (name, args = "") => {
    const fields = "{ files { path action to } conflicts text commands }";
    return (await stack.gql(`{ ${name}(conversationId: "${conversation.id}" ${args}) ${fields} }`))[name];
  };
  const nextRequest = async () => JSON.stringify((await conversation.turn([{ text: "ok" }])).requests[0].body);
  return { ...conversation, folder, edit, preview, nextRequest };
}

it("removes the folders that the agent made, and no others", async () => {
  const { folder, turn, mutate } = await start({ a: "" });
  fs.mkdirSync(folder.path("mine"));
  const write = (path) => call("file_write", { path, content: "" });
  await turn([write("mine/new/deep/f"), write("shared/f"), call("file_move", { path: "a", to: "moved/a" })]);
  folder.write("shared/own", "");
  await mutate("undoTurn");
  expect(fs.readdirSync(folder.root, { recursive: true }).sort()).toEqual(["a", "mine", "shared", "shared/own"]);
});

it("undoes and redoes every kind of edit, byte for byte", async () => {
  const { folder, edit, mutate } = await start({
    "a.txt": "\uFEFFone\r\ntwo\r\n",
    "run.sh": "exit\n",
    binary: Buffer.from([0, 255, 254, 128]),
    "dir/inner": "inner\n",
    plain: "plain\n",
  });
  fs.chmodSync(folder.path("run.sh"), 0o751);
  fs.symlinkSync("/nowhere", folder.path("link"));
  const before = snapshot(folder);
  await edit(
    ...[patch("a.txt", "one", "1"), patch("a.txt", "two", "2"), write("new/deep/file", "x".repeat(5000))],
    ...[move("run.sh"), move("binary"), move("link"), write("empty", "")],
    ...[patch("dir/inner", "inner", "first"), move("dir", "moved"), patch("moved/inner", "first", "second")],
    ...[write("dir/sub/other", "again"), move("plain"), write("plain/child", "child")],
  );
  const after = snapshot(folder);
  for (const _ of [1, 2]) {
    await mutate("undoTurn");
    expect(snapshot(folder)).toEqual(before);
    await mutate("redoTurn");
    expect(snapshot(folder)).toEqual(after);
  }
});

it("brings back several files of the largest size", async () => {
  const big = (byte) => Buffer.alloc(LIMITS.editedFileBytes, byte);
  const { folder, edit, mutate } = await start({ a: big(0), b: big(1) });
  const before = snapshot(folder);
  await edit(move("a"), move("b"));
  await mutate("undoTurn");
  expect(snapshot(folder)).toEqual(before);
});

it("walks back and forth by turn, tells the model, and forgets the redo after a new edit", async () => {
  const { folder, edit, mutate, nextRequest } = await start({ a: "0" });
  await edit(write("a", "1"));
  await edit(write("a", "2"));
  await edit(shell("true"));
  for (const [name, content] of [
    ["undoTurn", "1"],
    ["undoTurn", "0"],
    ["redoTurn", "1"],
    ["undoTurn", "0"],
  ]) {
    await mutate(name);
    expect(folder.read("a")).toBe(content);
  }
  await expect(mutate("undoTurn")).rejects.toMatchObject(conflict("no edits to undo"));
  expect(await nextRequest()).toMatch(/undid your edits to a\..*What commands did was not undone/);
  await edit(write("b", "1"));
  await expect(mutate("redoTurn")).rejects.toMatchObject(conflict("nothing to redo"));
});

it("S1, S3: previews, names the conflict, changes nothing, and leaves the user's files alone", async () => {
  const { folder, edit, mutate, preview } = await start({ a: "0", b: "0" });
  await edit(write("a", "1"), write("a", "2"), write("c", "1"), shell("touch d"));
  folder.write("a", "mine");
  folder.write("b", "mine");
  const before = snapshot(folder);
  expect(await preview("undoPreview")).toEqual({
    files: [
      { path: "c", action: "DELETE", to: null },
      { path: "a", action: "CHANGE", to: null },
    ],
    conflicts: ["a"],
    text: expect.stringContaining("[script:"),
    commands: ["touch d"],
  });
  await expect(mutate("undoTurn")).rejects.toMatchObject(conflict(": a."));
  expect(snapshot(folder)).toEqual(before);
  folder.write("a", "2");
  await mutate("undoTurn");
  expect(Object.keys(snapshot(folder))).toEqual(["a", "b", "d"]);
  expect(["a", "b"].map(folder.read)).toEqual(["0", "mine"]);
});

it("does not follow a folder that has become a link", async () => {
  const { folder, edit, mutate } = await start();
  const outside = stack.folder({ file: "1" });
  await edit(write("dir/file", "1"));
  fs.rmSync(folder.path("dir"), { recursive: true });
  fs.symlinkSync(outside.root, folder.path("dir"));
  await expect(mutate("undoTurn")).rejects.toMatchObject(conflict("dir/file"));
  expect(outside.read("file")).toBe("1");
});

it.each([1, 2, 3])("finishes an undo that took %i of 3 steps but was never recorded", async (done) => {
  const { folder, edit, mutate, event } = await start({ a: "0", b: "0" });
  const before = snapshot(folder);
  await edit(write("a", "1"), move("b", "c"), write("d", "1"));
  const steps = [
    () => fs.rmSync(folder.path("d")),
    () => fs.renameSync(folder.path("c"), folder.path("b")),
    () => folder.write("a", "0"),
  ];
  for (const step of steps.slice(0, done)) step();
  await mutate("undoTurn");
  expect(snapshot(folder)).toEqual(before);
  expect((await event("EditsReverted")).data.positions).toHaveLength(3);
});

it("refuses while a turn runs here, or edits the same files elsewhere", async () => {
  const { folder, edit, mutate } = await start({ a: "0" });
  await edit(write("a", "1"));
  const other = await stack.converse(folder, { mode: "ASK" });
  await other.send([write("a", "2"), write("a", "1"), shell("touch x")]);
  await other.event("ApprovalRequested");
  await expect(other.mutate("undoTurn")).rejects.toMatchObject(conflict("A turn is running"));
  await expect(mutate("undoTurn")).rejects.toMatchObject(conflict("another conversation"));
  await other.mutate("cancelTurn");
  await mutate("undoTurn");
  expect(folder.read("a")).toBe("0");
});

it("lets no turn start half-way through", async () => {
  const { folder, edit, mutate } = await start({ a: "0" });
  await edit(write("a", "1"));
  process.kill(stack.probe.pid, "SIGSTOP");
  const undos = [mutate("undoTurn"), mutate("undoTurn")];
  try {
    await expect(Promise.race(undos)).rejects.toMatchObject(conflict("under way"));
    await expect(mutate("sendMessage", 'text: "hello"')).rejects.toMatchObject(conflict("under way"));
  } finally {
    process.kill(stack.probe.pid, "SIGCONT");
  }
  await Promise.any(undos);
  expect(folder.read("a")).toBe("0");
});

it.each([
  [true, true, "1", undefined],
  [true, false, "3", "Edits to a are still in place"],
  [false, true, "1", "undid your edits to a"],
])("rewinds with conversation %s and files %s", async (conversation, files, content, told) => {
  const { folder, edit, mutate, preview, items, nextRequest } = await start({ a: "0" });
  await edit(write("a", "1"));
  const pos = await edit(write("a", "2"));
  await edit(write("a", "3"));
  const { text, ...rest } = await preview("rewindPreview", `pos: ${pos}`);
  expect(rest).toMatchObject({ files: [{ path: "a", action: "CHANGE" }], conflicts: [] });
  await expect(mutate("rewindConversation", `pos: ${pos + 1}`)).rejects.toMatchObject({ code: "BAD_INPUT" });
  await mutate("rewindConversation", `pos: ${pos} conversation: ${conversation} files: ${files}`);
  expect(folder.read("a")).toBe(content);
  expect((await items()).some((item) => item.pos === pos)).toBe(!conversation);
  const request = await nextRequest();
  expect(request.includes(text)).toBe(!conversation);
  if (told) expect(request).toContain(told);
  else expect(request).not.toContain("<notice>The user");
  if (conversation) await expect(preview("rewindPreview", `pos: ${pos}`)).rejects.toMatchObject({ code: "BAD_INPUT" });
});
