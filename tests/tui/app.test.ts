import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { CONVERSATIONS, DELETE } from "../../client/api/operations.ts";
import { call, gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { KEYS, openTerminal, STILL } from "../support/terminal.ts";

let stack;
beforeAll(async () => {
  stack = await startStack();
});
afterAll(() => stack.close());

const { enter, down, up, esc, tab, ctrlC } = KEYS;
const onScreen = (terminal, text) => terminal.waitFor(() => terminal.screen().includes(text));
const count = (text, part) => text.split(part).length - 1;
const conversationsIn = async ({ root }) =>
  (await stack.gql(CONVERSATIONS)).conversations.filter(({ workspaceRoot }) => workspaceRoot === root);
const said = async (conversation) =>
  (await conversation.items()).filter(({ role }) => role === "user").map(({ text }) => text);

async function open(args, options) {
  const terminal = openTerminal(stack, ["coding", ...args], options);
  await terminal.waitFor("scripted ·");
  return terminal;
}

async function resumed(input, files = {}) {
  const workspace = stack.folder(files);
  const conversation = await stack.converse(workspace, input);
  return { workspace, conversation, terminal: await open(["--resume", conversation.id]) };
}

it("completes a new project's commands and files, and leaves no conversation or terminal mode behind (U3)", async () => {
  const workspace = stack.folder({ ".claude/commands/ship.md": "Ship it", "src/parser.ts": "" });
  const terminal = await open([], { cwd: workspace.root, env: { CI: "true" } });
  terminal.type("/shi");
  await onScreen(terminal, "❯ /ship");
  terminal.type(`${tab}@pars${tab}`);
  await onScreen(terminal, "┃ /ship @src/parser.ts");
  terminal.type(ctrlC + ctrlC);
  expect(await terminal.exited).toBe(0);
  expect(await conversationsIn(workspace)).toEqual([]);
  expect(terminal.emulator.modes.bracketedPasteMode).toBe(false);
  expect(terminal.raw().lastIndexOf("\x1b[?25h")).toBeGreaterThan(terminal.raw().lastIndexOf("\x1b[?25l"));
});

it("U3: exits when the terminal hangs up", async () => {
  const terminal = await open([]);
  terminal.pty.kill("SIGHUP");
  expect(await terminal.exited).toBe(129);
});

it("U3: exits when the terminal closes", async () => {
  const terminal = await open([]);
  terminal.pty.destroy();
  expect([0, 129]).toContain(await terminal.exited);
});

it("marks a rewind from another client, and goes on with /fork, /new and /quit", async () => {
  const { terminal, conversation, workspace } = await resumed();
  await conversation.turn([{ text: "Kept." }]);
  const { events } = await conversation.turn([{ text: "Dropped." }]);
  await terminal.waitFor("Dropped.");
  await conversation.mutate("rewindConversation", `pos: ${events[0].pos} conversation: true files: false`);
  await terminal.waitFor('Rewound to after "Kept."');
  terminal.type(`/fork${enter}`);
  await terminal.waitFor(/Rewound.*── .*Kept\..*scripted ·/s);
  terminal.type(`/new${enter}`);
  await terminal.waitFor(/New conversation.*scripted ·/s);
  terminal.type(`/quit${enter}`);
  expect(await terminal.exited).toBe(0);
  expect(await conversationsIn(workspace)).toHaveLength(2);
});

it("U2: keeps 300 pasted lines as one draft, which the next run's history has", async () => {
  const workspace = stack.folder({});
  const terminal = await open([], { cwd: workspace.root });
  const lines = Array.from({ length: 300 }, (_, at) => `line ${at}`);
  terminal.paste(lines.join("\r"));
  await onScreen(terminal, "┃ line 299");
  expect(await conversationsIn(workspace)).toEqual([]);
  terminal.type(`\nlast${enter}`);
  await terminal.waitFor("No script selected.");
  const [{ id }] = await conversationsIn(workspace);
  expect(await said(stack.conversation(id))).toEqual([[...lines, "last"].join("\n")]);
  const next = await open(["--continue"], { cwd: workspace.root });
  next.type(up);
  await onScreen(next, "┃ last");
});

it("U5: deletes by grapheme and puts the cursor on the right cell", async () => {
  const { terminal, conversation } = await resumed();
  const cursorAt = (x, text) =>
    terminal.waitFor(() => terminal.cursor().x === x && terminal.screen().split("\n")[terminal.cursor().y] === text);
  terminal.type("你好世界");
  await cursorAt(10, "┃ 你好世界");
  terminal.type(`👨‍👩‍👧${KEYS.backspace}${KEYS.left}a`);
  await cursorAt(9, "┃ 你好世a界");
  terminal.type(enter);
  await conversation.event("TurnEnded");
  expect(await said(conversation)).toEqual(["你好世a界"]);
  await terminal.waitFor("No script selected.");
  await terminal.waitFor(/ out, /);
  await cursorAt(2, "┃ Ask anything. @ for files, / for commands");
});

it("U4: joins in mid-turn, survives a resize, and prints what the API has, once", async () => {
  const conversation = await stack.converse(stack.folder({ "a.txt": "a" }));
  const { hold, open: release } = gate();
  const text = Array.from({ length: 200 }, (_, at) => `- row ${at}.`).join("\n");
  await conversation.send([call("file_read", { path: "a.txt" }), { text, chunks: 100, delayMs: 15, hold }]);
  await conversation.event("ToolCallCompleted");
  const terminal = await open(["--resume", conversation.id], STILL);
  await terminal.waitFor("row 199.");
  await terminal.resizeAtRest(50, 16);
  release();
  await terminal.waitFor(/ out, /);
  terminal.type("next");
  await onScreen(terminal, "┃ next");
  const [asked, , answer] = (await conversation.items()).filter(({ text }) => text);
  expect(terminal.scrollback().match(/row \d+\./g)).toEqual(answer.text.match(/row \d+\./g));
  for (const once of [asked.text, "a.txt", "┃"]) expect(count(terminal.scrollback(), once)).toBe(1);
  for (const clear of ["\x1b[2J", "\x1b[3J"]) expect(terminal.raw()).not.toContain(clear);
});

it("P5: typing never answers an approval, and the draft outlasts it", async () => {
  const { terminal, conversation } = await resumed({ mode: "ASK" });
  const command = `touch one\n${"touch more\n".repeat(40)}touch end`;
  await conversation.send([call("terminal_run", { command }), call("terminal_run", { command: "touch two" })]);
  await onScreen(terminal, "↓ to choose");
  expect(count(terminal.scrollback(), "  touch more\n")).toBeGreaterThanOrEqual(40);
  terminal.type(`${enter}${enter}y1a`);
  await onScreen(terminal, "┃ y1a");
  expect((await conversation.get("status")).status).toBe("AWAITING_APPROVAL");
  terminal.type(down + enter);
  const first = await conversation.event("ApprovalResolved");
  expect(first.data.decision).toBe("once");
  await terminal.waitFor(/\$ touch two.*↓ to choose/s);
  terminal.type(`${down.repeat(4)}${enter}use make${enter}`);
  await terminal.waitFor(/Script finished.*┃ y1a/s);
  const denied = (await conversation.items()).findLast(({ role }) => role === "tool");
  expect(denied.result).toMatchObject({ ok: false, output: expect.stringContaining("use make") });
});

it("answers a question, shows the plan, and carries out a plan-mode plan", async () => {
  const { terminal, conversation } = await resumed({ mode: "ASK" });
  terminal.type("\x1b[Z");
  await onScreen(terminal, "plan ·");
  await conversation.send([
    call("todo_write", { items: [{ content: "Paint it", status: "in_progress" }] }),
    call("ask_user", { question: "Which colour?", options: ["Red", "Blue"] }),
  ]);
  await terminal.waitFor(/Which colour\?.*Plan 0\/1: Paint it.*↓ to choose/s);
  terminal.type(`Green${enter}`);
  await terminal.waitFor(/or go on\. +↓ to choose/);
  expect((await conversation.items()).find(({ name }) => name === "ask_user").result.output).toContain("Green");
  terminal.type(down + enter);
  await conversation.until(({ data }) => data.text === "Carry out the plan.");
  expect((await conversation.get("mode")).mode).toBe("ASK");
});

it("queues, takes back, stops with Esc, and quits with the turn running", async () => {
  const { terminal, conversation } = await resumed();
  const { hold, open: release } = gate();
  await conversation.send([{ text: "Thinking", hold }]);
  await onScreen(terminal, "Working");
  terminal.type(`later${tab}`);
  await onScreen(terminal, "Queued: later");
  terminal.type(up);
  await onScreen(terminal, "┃ later");
  terminal.type(esc);
  const stopped = await conversation.event("TurnEnded");
  expect(stopped.data.outcome).toBe("cancelled");
  await conversation.send([{ text: "Again", hold }]);
  await terminal.waitFor(/Again.*Working/s);
  terminal.type(ctrlC + ctrlC);
  expect(await terminal.exited).toBe(0);
  expect(terminal.screen()).toContain(`still running. To resume:\nanima-client coding --resume ${conversation.id}`);
  release();
  expect((await conversation.event("TurnEnded", stopped.pos + 1)).data.outcome).toBe("completed");
});

it("picks a conversation by search, and keeps the draft when it is deleted elsewhere", async () => {
  const workspace = stack.folder({});
  const conversation = await stack.converse(workspace);
  await conversation.turn([{ text: "Stripes." }]);
  await conversation.mutate("renameConversation", 'title: "Zebra care"');
  const terminal = openTerminal(stack, ["coding", "--resume"]);
  await terminal.waitFor("Enter opens");
  terminal.type(`zebra${enter}`);
  await terminal.waitFor(/Stripes\..*scripted ·/s);
  terminal.type("unsent");
  await onScreen(terminal, "┃ unsent");
  await stack.gql(DELETE, { conversationId: conversation.id });
  await terminal.waitFor(/was deleted.*New conversation.*┃ unsent/s);
  terminal.type(enter);
  await terminal.waitFor("No script selected.");
  expect(await conversationsIn(workspace)).toHaveLength(1);
});

it("trusts an MCP server only as it was shown", async () => {
  const definition = (word) => JSON.stringify({ mcpServers: { docs: { command: "echo", args: [word] } } });
  const { terminal, workspace } = await resumed({}, { ".mcp.json": definition("first") });
  terminal.type(`/mcp${enter}`);
  await terminal.waitFor("echo first");
  writeFileSync(join(workspace.root, ".mcp.json"), definition("second"));
  terminal.type(`/mcp trust docs${enter}`);
  await terminal.waitFor("echo second");
  expect(terminal.scrollback()).not.toContain("Trusted");
  terminal.type(`/mcp trust docs${enter}`);
  await terminal.waitFor("Trusted docs.");
  terminal.type(`/join${enter}`);
  await terminal.waitFor(/no World to join.*┃ \/join/s);
});

it("prints folded output and reasoning whole on Ctrl+O, latest first, and keeps the draft", async () => {
  const { terminal, conversation } = await resumed();
  const reasoning = `${"Let me think. ".repeat(20)}Eureka`;
  await conversation.turn([
    { ...call("terminal_run", { command: "seq -f 'n%g.' 30" }), reasoning: "Brief." },
    call("terminal_run", { command: "echo short" }),
    call("file_write", { path: "small.txt", content: "tiny\n" }),
    { reasoning, text: "Counted." },
  ]);
  await terminal.waitFor(/Counted\..* out, /s);
  expect(terminal.scrollback()).not.toMatch(/Eureka|n1\./);
  terminal.type("draft\x0f");
  await terminal.waitFor("Eureka");
  terminal.type("\x0f");
  await terminal.waitFor(/Eureka.*│ n1\..*│ n30\./s);
  terminal.type("\x0f");
  await terminal.waitFor(/Nothing more is folded.*┃ draft/s);
  for (const once of ["Counted.", "Brief.", "echo short", "tiny"]) expect(count(terminal.scrollback(), once)).toBe(1);
});

it("asks for an MCP server's inputs, and keeps a secret off the screen and out of the history", async () => {
  const [user, token] = ["user", "token"].map((id) => `\${input:${id}}`);
  const script = 'printf %s "$GIVEN" > part && mv part given';
  const definition = {
    inputs: [
      { id: "user", type: "promptString", description: "Your name" },
      { id: "token", type: "promptString", description: "Your token", password: true },
    ],
    servers: { vault: { command: "sh", args: ["-c", script], env: { GIVEN: `${user}/${token}` } } },
  };
  const { terminal, workspace } = await resumed({}, { ".vscode/mcp.json": JSON.stringify(definition) });
  const given = join(workspace.root, "given");
  terminal.type(`/mcp${enter}`);
  await terminal.waitFor("To let it run");
  terminal.type(`/mcp trust vault${enter}`);
  await onScreen(terminal, "(MCP server vault) Your name");
  terminal.type(ctrlC);
  await terminal.waitFor(/Nothing changed for vault\.\s+┃ Ask/);
  expect(existsSync(given)).toBe(false);
  terminal.type(`/mcp trust vault${enter}`);
  await onScreen(terminal, "Your name");
  terminal.type(`ada${enter}`);
  await onScreen(terminal, "Your token");
  terminal.paste("s3cret\n");
  await onScreen(terminal, "┃ ••••••\n");
  terminal.type(enter);
  await terminal.waitFor("Trusted vault.");
  await expect.poll(() => readFileSync(given, "utf8")).toBe("ada/s3cret");
  expect(terminal.raw() + readFileSync(join(stack.home("laptop"), "history.jsonl"))).not.toContain("s3cret");
});

it("holds a message while the Habitat is away", async () => {
  const { terminal } = await resumed();
  await stack.habitat.stop();
  await onScreen(terminal, "Reconnecting");
  terminal.type(`hello${enter}`);
  await onScreen(terminal, "Sending: hello");
  await stack.startHabitat();
  await terminal.waitFor("No script selected.");
});
