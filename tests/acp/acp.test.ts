import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, it } from "vitest";
import { call, gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { startEditor } from "./editor.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const run = (command) => call("terminal_run", { command });
const done = { text: "Done." };

let stack;
beforeAll(async () => {
  stack = await startStack();
});
afterAll(() => stack.close());

async function opened(options) {
  const { root } = stack.folder({ "a b.txt": "one\ntwo\n" });
  const editor = await startEditor(stack, options);
  const session = await editor.open(root);
  return { root, editor, session, other: stack.conversation(session.sessionId) };
}

it("streams a turn with its context, plan and diff, and replays it on load", async () => {
  const { root, editor, session } = await opened();
  const path = join(root, "a b.txt");
  const uri = pathToFileURL(path).href;
  const steps = [
    { reasoning: "Hmm.", ...call("todo_write", { items: ["Edit"] }) },
    call("file_read", { path: "a b.txt" }),
    call("file_patch", { path: "a b.txt", old_string: "two", new_string: "2" }),
    { text: "All done 好", chunks: 4 },
  ];
  const blocks = [
    { type: "resource_link", name: "a b.txt", uri },
    { type: "resource", resource: { uri: `${uri}#L1:1`, text: "unsaved ```" } },
    { type: "image", mimeType: "image/png", data: PNG },
  ];
  expect(await editor.prompt(steps, ...blocks)).toBe("end_turn");
  expect(editor.text()).toBe("All done 好");
  expect(editor.text("agent_thought_chunk")).toBe("Hmm.");
  expect(editor.of("user_message_chunk")).toEqual([]);
  expect(editor.of("plan").at(-1).entries).toMatchObject([{ content: "Edit", status: "pending" }]);
  expect(editor.of("tool_call").at(-1)).toMatchObject({ kind: "edit", locations: [{ path }] });
  const diff = { type: "diff", path, oldText: "one\ntwo\n", newText: "one\n2\n" };
  expect(editor.of("tool_call_update").at(-1)).toMatchObject({ status: "completed", content: [diff, {}] });
  expect(await editor.leave()).toBe(0);
  for (const line of editor.lines()) expect(JSON.parse(line).jsonrpc).toBe("2.0");

  const next = await startEditor(stack);
  const { sessions } = await next.agent.request("session/list", { cwd: root });
  expect(sessions).toMatchObject([{ sessionId: session.sessionId, cwd: root }]);
  await next.load(session.sessionId, root);
  expect(next.text("user_message_chunk")).toContain('@"a b.txt" (L1:1) in the editor:\n````\nunsaved ```\n````');
  expect(next.of("user_message_chunk").at(-1).content).toMatchObject({ type: "image", data: PNG });
  expect(next.of("tool_call").at(-1).content[0]).toEqual(diff);
  expect(next.text()).toBe("All done 好");
});

it("names the editor's MCP servers that the project lacks, on a new or a loaded session", async () => {
  const { root } = stack.folder({ ".mcp.json": '{ "shared": { "command": "true" } }' });
  const env = [{ name: "KEY", value: "hunter2" }];
  const servers = ["shared", "tickets"].map((name) => ({ name, command: "/bin/true", args: [], env }));
  const editor = await startEditor(stack);
  const told = () => editor.text().match(/did not start .*\s+```\ntickets\n```\s+.*`\.mcp\.json`/g)?.length;
  const { sessionId } = await editor.open(root, servers);
  await editor.until(() => told() === 1);
  await editor.load(sessionId, root, servers);
  await editor.until(() => told() === 2);
  expect(editor.text()).not.toMatch(/shared|hunter2/);
  await editor.prompt("/mcp trust shared");
  await editor.prompt("/mcp trust shared");
  expect(editor.text()).toContain("Trusted shared.");
});

it("gives language server calls a title, a kind and a line", async () => {
  const { root, editor } = await opened();
  const at = { path: "a b.txt", line: 2, symbol: "two" };
  const calls = [call("lsp_references", at), call("lsp_hover", at), call("lsp_rename", { ...at, new_name: "dos" })];
  await editor.prompt([call("toolset_load", { toolsets: ["lsp"] }), ...calls, done]);
  const locations = [{ path: join(root, at.path), line: 2 }];
  expect(editor.of("tool_call").slice(1)).toMatchObject([
    { title: "Find uses of two", kind: "search", locations },
    { title: "Look up two", kind: "read", locations },
    { title: "Rename two → dos", kind: "edit", locations },
  ]);
});

it("loads more than a page, then shows another client's turn", async () => {
  const workspace = stack.folder({ a: "" });
  const other = await stack.converse(workspace);
  const many = { tools: Array.from({ length: 30 }, (_, n) => ({ name: "todo_write", args: { items: [`${n}`] } })) };
  await other.turn([many, many, done]);
  const editor = await startEditor(stack);
  await editor.load(other.id, workspace.root);
  expect(editor.of("tool_call")).toHaveLength(60);
  await other.turn([{ text: "From elsewhere" }]);
  await editor.until(() => editor.text().endsWith("From elsewhere"));
  expect(editor.of("user_message_chunk")).toHaveLength(2);
});

it("asks permission: once, reject, always, and for a subagent", async () => {
  const answers = ["allow_once", "reject_once", "allow_always", "allow_once"];
  const titles = [];
  const { root, editor } = await opened({ permit: ({ toolCall }) => answers[titles.push(toolCall.title) - 1] });
  const delegate = call("subagent_run", { agent: "coding-worker", goal: stack.script([run("mkdir d"), done]) });
  await editor.prompt([run("touch a"), run("touch b"), run("touch c"), run("touch c"), delegate, done]);
  expect(titles).toEqual([..."abc"].map((f) => `Run touch ${f}`).concat("Subagent: Run mkdir d"));
  expect([..."abcd"].filter((name) => existsSync(join(root, name)))).toEqual(["a", "c", "d"]);
});

it("withdraws a request that another client answers, and ignores the late reply", async () => {
  const withdrawn = gate();
  const { root, editor, other } = await opened({
    async permit({ toolCall }, signal) {
      await Promise.all([once(signal, "abort"), other.approve(toolCall.toolCallId, "DENY")]);
      withdrawn.open();
      return "allow_once";
    },
  });
  expect(await editor.prompt([run("touch a"), { ...done, hold: withdrawn.hold }])).toBe("end_turn");
  expect(existsSync(join(root, "a"))).toBe(false);
});

it("puts a question in a form, or in the thread where the editor has none", async () => {
  const steps = [call("ask_user", { question: "Which?", options: ["red", "blue"] }), done];
  const withForm = await opened({ form: () => ({ action: "accept", content: { answer: "green" } }) });
  await withForm.editor.prompt(steps);
  expect((await withForm.other.event("ToolCallCompleted")).data.output).toContain("green");

  const { editor } = await opened();
  expect(await editor.prompt(steps)).toBe("end_turn");
  expect(editor.text()).toContain("Which?\n\n- red\n- blue");
  expect(await editor.prompt([{ text: "Blue it is." }])).toBe("end_turn");
  expect(editor.text()).toMatch(/Blue it is\.$/);
});

it("sets options, shows live output and cancels", async () => {
  const { editor, session, other } = await opened();
  const { sessionId } = session;
  expect(session.modes.currentModeId).toBe("ask");
  await editor.agent.request("session/set_mode", { sessionId, modeId: "auto" });
  const set = await editor.agent.request("session/set_config_option", { sessionId, configId: "effort", value: "high" });
  expect(set.configOptions.map(({ currentValue }) => currentValue)).toEqual(["auto", "default", "high"]);
  const turn = editor.prompt([run("echo early; sleep 600"), done]);
  await editor.until(() =>
    editor.of("tool_call_update").some(({ content }) => content[0]?.content.text.includes("early")),
  );
  await editor.cancel();
  expect(await turn).toBe("cancelled");
  expect((await other.event("TurnEnded")).data.outcome).toBe("cancelled");

  const atOnce = editor.prompt([run("sleep 600"), done]);
  await editor.cancel();
  expect(await atOnce).toBe("cancelled");
  expect(await other.get("status")).toEqual({ status: "IDLE" });
});

it("runs slash commands and reports failures", async () => {
  const { root, editor } = await opened();
  await editor.prompt([call("file_write", { path: "new.txt", content: "x" }), done]);
  expect(editor.of("available_commands_update")[0].availableCommands.map(({ name }) => name)).toContain("undo");
  expect(await editor.prompt("/undo")).toBe("end_turn");
  expect(editor.text()).toContain("Undid the edits to new.txt");
  expect(existsSync(join(root, "new.txt"))).toBe(false);
  await editor.prompt("/export");
  expect(readFileSync(/Saved (.+)/.exec(editor.text())[1], "utf8")).toContain("Done.");
  await expect(editor.prompt("/nope")).rejects.toMatchObject({ code: -32602, message: /no command/ });
  const refused = { status: 400, body: { error: { message: "Bad luck" } }, times: 1, next: { text: "Second try" } };
  await expect(editor.prompt([refused])).rejects.toThrow("Bad luck");
  expect(await editor.prompt("/retry")).toBe("end_turn");
  expect(editor.text()).toMatch(/Second try$/);
  await expect(editor.open("relative")).rejects.toThrow("absolute");
  await expect(editor.open(join(root, "missing"))).rejects.toThrow("missing");
  await expect(editor.load("nothing", root)).rejects.toMatchObject({ code: -32002 });
});

it("exits when its input closes, leaves the turn running, and keeps no empty conversation", async () => {
  const { root, editor, other } = await opened();
  const { hold, open } = gate();
  editor.prompt([{ text: "Working", hold }]).catch(() => {});
  await editor.until(() => editor.text() === "Working");
  await editor.open(root);
  expect(await editor.leave()).toBe(0);
  open();
  expect((await other.event("TurnEnded")).data.outcome).toBe("completed");
  const { sessions } = await (await startEditor(stack)).agent.request("session/list", { cwd: root });
  expect(sessions.map(({ sessionId }) => sessionId)).toEqual([other.id]);
});

it("rides out a Habitat restart, and marks the abandoned answer", async () => {
  const { root, editor } = await opened();
  const turn = editor.prompt([{ text: "First", hold: gate().hold, times: 1, next: { text: "Second" } }]);
  await editor.until(() => editor.text() === "First");
  await stack.habitat.stop("SIGKILL");
  const late = await startEditor(stack);
  await expect(late.open(root)).rejects.toThrow("anima up");
  await stack.startHabitat();
  expect(await turn).toBe("end_turn");
  expect(editor.text()).toMatch(/^First\s+\[The answer above broke off and is abandoned\.\].*Second$/s);
  expect((await late.agent.request("session/list", { cwd: root })).sessions).toHaveLength(1);
});
