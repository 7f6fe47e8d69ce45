import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import * as api from "../../client/api/shells.ts";
import { processStart } from "../../deploy/home/process-start.ts";
import { LIMITS } from "../../domain/limits.ts";
import { addNode } from "../support/nodes.ts";
import { call } from "../support/scripted-model.ts";
import { openShell, viewShell } from "../support/shells.ts";
import { notOnSqlite, startStack } from "../support/stack.ts";

const ENV = { SHELL: "/bin/bash", OPENAI_API_KEY: "sk-private" };
let stack;
let folder;
let conversation;

beforeAll(async () => {
  stack = await startStack({ probe: false });
  stack.probe = await stack.startProbe({ env: ENV });
  folder = stack.folder({ "a.txt": "a\n" });
  conversation = await stack.converse(folder);
});
afterAll(() => stack.close());

async function open(within = conversation, connection = stack.connection) {
  const shell = await openShell(connection, within.id);
  const view = viewShell(connection, shell);
  const [, pid] = await view.run("PS1='> '; echo pid=$$.", /pid=(\d+)\./);
  const closed = () => within.until(({ type, data }) => type === "ShellClosed" && data.id === shell.id);
  return { ...view, shell, pid: Number(pid), closed };
}

async function audited({ id }) {
  const { audit } = await stack.gql(`{ audit(conversationId: "${id}") { entries { tool outcome exitCode reason } } }`);
  return audit.entries;
}

const isGone = (pid) => {
  try {
    return processStart(pid) === undefined || /\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return true;
  }
};
const untilGone = (...pids) => expect.poll(() => pids.every(isGone)).toBe(true);

describe("a user's shell", () => {
  it("runs in the workspace without Anima's secrets, resizes, and ends as an event", async () => {
    const own = await stack.converse(folder);
    const { run, link, closed, ended, text, shell } = await open(own);
    await run('echo "[$PWD|$TERM|$ANIMA_TOKEN|$OPENAI_API_KEY]"', /\[\/.*\]/);
    expect(text()).toContain(`[${folder.root}|xterm-256color||]`);
    await link.resize({ cols: 100, rows: 30 });
    await run("stty size", /^30 100$/m);
    expect(await stack.gql(api.SHELLS, { conversationId: own.id })).toEqual({ shells: [shell] });
    expect(await audited(own)).toMatchObject([{ tool: "shell", outcome: "RUNNING" }]);
    await link.type("seq 3000; exit 3\r");
    await ended;
    expect(text()).toContain("\n2999\n3000\n");
    expect((await closed()).data).toMatchObject({ cause: "exited", exitCode: 3 });
    expect(await audited(own)).toMatchObject([{ tool: "shell", outcome: "FAILED", exitCode: 3 }]);
  });

  it("is for operators, and refuses bad input", async () => {
    const { shell, run } = await open();
    const size = { cols: 80, rows: 24 };
    const all = { shell, conversationId: conversation.id, ...size, writer: "w", serial: 1, text: "x" };
    const operations = [
      api.SHELLS,
      api.OPEN_SHELL,
      api.SHELL_OUTPUT,
      api.WRITE_SHELL,
      api.RESIZE_SHELL,
      api.CLOSE_SHELL,
    ];
    for (const token of [await stack.createToken("viewer"), stack.outpostToken]) {
      for (const query of operations)
        await expect(stack.gql(query, all, token)).rejects.toMatchObject({ code: "FORBIDDEN" });
    }
    for (const [query, wrong] of [
      [api.RESIZE_SHELL, { cols: 0 }],
      [api.OPEN_SHELL, { rows: 100_000 }],
      [api.OPEN_SHELL, { conversationId: (await stack.converse()).id }],
      [api.WRITE_SHELL, { text: "x".repeat(LIMITS.terminalInputBytes + 1) }],
    ]) {
      await expect(stack.gql(query, { ...all, ...wrong })).rejects.toMatchObject({ code: "BAD_INPUT" });
    }
    await run("echo $((6 * 7))", /^42$/m);
  });

  it("takes keys in order and once, a long paste whole, and stores none of it", async () => {
    const { shell, link, shows, run, closed } = await open();
    await Promise.all([..."echo hunter2-汉字😀-$((1 + 1))"].map((key) => link.type(key)));
    for (const _ of [1, 2]) await stack.gql(api.WRITE_SHELL, { shell, writer: "w", serial: 1, text: "!" });
    await run("", /^hunter2-汉字😀-2!$/m);
    await run("printf '\\346\\261'; sleep 0.05; printf '\\211\\033[3'; sleep 0.05; printf '1m.\\033[m\\n'", /^汉\.$/m);
    await run("stty -echo; echo go$?; cat > pasted; stty echo; echo done$?", /go0/);
    const pasted = "a line with 汉字 in it\n".repeat(10_000);
    await link.type(`${pasted}\x04`);
    await shows(/done0/);
    expect(readFileSync(join(folder.root, "pasted"), "utf8")).toBe(pasted);

    expect(await stack.gql(api.CLOSE_SHELL, { shell })).toEqual({ closeShell: true });
    expect(await closed()).toMatchObject({ actor: "operator", data: { cause: "closed" } });
    expect(await stack.gql(api.CLOSE_SHELL, { shell })).toEqual({ closeShell: false });
    expect(conversation.events.filter(({ type, data }) => type === "ShellClosed" && data.id === shell.id)).toHaveLength(
      1,
    );
    const stored = [stack.home(), stack.home("laptop")]
      .flatMap((home) => readdirSync(home, { recursive: true }).map((name) => join(home, name)))
      .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
    expect(stored.filter((path) => readFileSync(path).includes("hunter2"))).toEqual([]);
    expect(
      JSON.stringify([conversation.events, ...[stack.habitat, stack.probe].flatMap((run) => [run.stdout, run.stderr])]),
    ).not.toContain("hunter2");
  });

  it("gives a new viewer the screen of a full-screen program, and answers its queries itself", async () => {
    const first = await open();
    await first.run("printf '\\033[6n'; read -rsd R at; echo at=$at | tr -d '\\033['", /at=\d+;1/);
    const modes = "\\033[?1049h\\033[?25l\\033[?1000h\\033[?1006h\\033[2;5r";
    await first.run(
      `printf '${modes}\\033[HTOP\\033[5H\\033[31mone'; read -s; printf '\\ntwo'; read -s; printf '\\033[r\\033[?1049l'`,
      /^one/m,
    );
    const second = viewShell(stack.connection, first.shell);
    await second.run("", /two/);
    await first.shows(/two/);
    expect(second.text()).toBe(first.text());
    expect(second.text()).toMatch(/^\nTOP\n\n\none\ntwo/);
    expect(second.terminal.buffer.active.getLine(0).getCell(0).isFgDefault()).toBe(true);
    const { coreService, coreMouseService } = second.terminal._core;
    expect([coreService.isCursorHidden, coreMouseService.activeEncoding]).toEqual([true, "SGR"]);
    await second.run("", /at=\d+;1/);
  });

  it("stays bounded under a flood that nobody reads, and takes Ctrl+C", async () => {
    const { shell, link, leave } = await open();
    await link.type("yes\r");
    leave();
    const read = async (after) => (await stack.gql(api.SHELL_OUTPUT, { shell, after })).shellOutput;
    await expect.poll(async () => (await read(null)).next).toBeGreaterThan(500_000);
    const { reset, text } = await read(0);
    expect(reset).toBe(true);
    expect(text.split("\n").length).toBeLessThanOrEqual(LIMITS.scrollbackLines + 24);
    const view = viewShell(stack.connection, shell);
    await view.link.type("\x03");
    await view.shows(/> \s*$/);
    await view.run("echo code=$?", /code=130/);
  });

  it("keeps its descriptor from other shells, the agent's commands and every other child, such as a git hook", async () => {
    const line = "echo masters=$(ls -l /proc/self/fd/ | grep -c ptmx)";
    await open();
    await (await open()).run(line, /masters=0/);
    const { results } = await conversation.turn([call("terminal_run", { command: line }), { text: "Done." }]);
    expect(results[0].output).toContain("masters=0");
    const repository = stack.repository();
    repository.write(".git/hooks/post-checkout", `#!/bin/sh\n${line}; exit 1\n`);
    chmodSync(repository.path(".git/hooks/post-checkout"), 0o755);
    await expect(stack.converse(repository, { worktree: true })).rejects.toThrow("masters=0");
  });

  it("ends with its conversation, and so does what it started", async () => {
    const own = await stack.converse(folder);
    const { run, pid, ended } = await open(own);
    const [, job] = await run("nohup sleep 300 >/dev/null 2>&1 & echo job=$!.", /job=(\d+)\./);
    await stack.gql(`mutation { deleteConversation(conversationId: "${own.id}") }`);
    await ended;
    await untilGone(pid, Number(job));
  });

  it("works through another node", async ({ skip }) => {
    skip(!notOnSqlite());
    const { run, link, closed } = await open(conversation, (await addNode(stack, "habitat")).connection);
    await run("echo $((6 * 7))", /^42$/m);
    await link.type("exit\r");
    expect((await closed()).data.cause).toBe("exited");
  });

  it("outlives the Habitat, which then learns of an exit that it missed", async () => {
    const [kept, left] = [await open(), await open()];
    await kept.run("x=7; echo before$x", /before7/);
    await stack.habitat.stop();
    process.kill(left.pid, "SIGKILL");
    const typed = kept.run("echo after$x", /before7[\s\S]*after7/);
    await stack.startHabitat();
    await typed;
    expect((await left.closed()).data).toMatchObject({ cause: "exited", exitCode: 137 });
  });

  it.each([
    ["SIGTERM", "stopped"],
    ["SIGKILL", "lost"],
  ])("leaves nothing behind when the probe gets %s", async (signal, cause) => {
    const own = await stack.converse(folder);
    const { run, pid, closed, leave } = await open(own);
    const [, job] = await run("nohup sleep 300 >/dev/null 2>&1 & echo job=$!.", /job=(\d+)\./);
    stack.probe.child.kill(signal);
    await stack.probe.exited;
    await untilGone(pid);
    stack.probe = await stack.startProbe({ env: ENV });
    await untilGone(Number(job));
    expect((await closed()).data.cause).toBe(cause);
    expect(await audited(own)).toMatchObject([{ outcome: "INTERRUPTED" }]);
    leave();
  });
});

it("says what is missing on an outpost without node-pty, where commands still run", async () => {
  const hook = stack.folder({ "hook.cjs": 'process.dlopen = () => { throw new Error("not compiled"); };' });
  const bare = await stack.startProbe({ machine: "bare", env: { NODE_OPTIONS: `--require=${hook.root}/hook.cjs` } });
  const own = await stack.converse(folder, { outpostInstanceId: bare.instanceId });
  await expect(openShell(stack.connection, own.id)).rejects.toThrow("node-pty is missing");
  expect(await stack.gql(api.SHELLS, { conversationId: own.id })).toEqual({ shells: [] });
  const runs = [true, false].map((pty) => call("terminal_run", { command: "echo fine", pty }));
  const { results } = await own.turn([...runs, { text: "Ok." }]);
  expect(results.map(({ output }) => output)).toEqual([expect.stringContaining("node-pty"), "fine\n[exit code 0]"]);
});

describe("the agent on a terminal", () => {
  const idIn = ({ output }) => /id=(\w+)/.exec(output)[1];

  it("answers a prompt once that is approved, and reads the screen as text", async () => {
    const own = await stack.converse(folder);
    const command = "test -t 0 && printf '10%%\\r\\033[32m99%%\\033[m\\n'; read -p 'Name? ' name; echo \"Hi, $name\"";
    const [started] = (await own.turn([call("terminal_run", { command, pty: true }), { text: "Ok." }])).results;
    expect(started.output).toMatch(/^99%\nName\?\n\[Running on a terminal: id=\w+\]$/);
    await own.mutate("configureConversation", "mode: ASK");
    const input = { action: "input", id: idIn(started), text: "Ada\n" };
    const from = await own.send([call("terminal_process", input), { text: "Ok." }]);
    await own.approve((await own.event("ApprovalRequested", from)).data.callId);
    expect((await own.event("ToolCallCompleted", from)).data.output).toBe("99%\nName? Ada\nHi, Ada\n[exit code 0]");
  });

  it("gets the end of a long output, and can kill what waits", async () => {
    const { results } = await conversation.turn([
      call("terminal_run", { command: "seq 20000; exit 2", pty: true }),
      call("terminal_run", { command: "trap '' HUP; read -p '? '", pty: true }),
      { text: "Ok." },
    ]);
    expect(results[0].output).toMatch(/^\[Only the last 5000 lines[\s\S]*\[Cut here[\s\S]*\n20000\n\[exit code 2\]$/);
    const kill = call("terminal_process", { action: "kill", id: idIn(results[1]) });
    expect((await conversation.turn([kill, { text: "Ok." }])).results[0].exitCode).toBe(137);
  });
});
