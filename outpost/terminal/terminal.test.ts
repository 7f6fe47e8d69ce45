import { readdirSync, statSync, writeFileSync } from "node:fs";
import { afterEach, expect, it, vi } from "vitest";
import { processStart } from "../../deploy/home/process-start.ts";
import { LIMITS } from "../../domain/limits.ts";
import { testOutpost } from "../outpost.fixture.ts";
import { SPILL_BYTES } from "./output.ts";
import { loginPath } from "./shell.ts";

afterEach(() => vi.unstubAllEnvs());

const run = (command, args = {}) => testOutpost().call("terminal_run", { command, ...args });
const ended = (pid) => expect.poll(() => processStart(pid)).toBeUndefined();
const idIn = ({ output }) => /id=(\w+)/.exec(output)[1];

it("keeps stdout and stderr in order, as plain text, with the exit code", async () => {
  expect(await run("echo a; echo b >/dev/stderr; printf '\\033[31mc\\033[0m\\r\\n'; exit 3")).toEqual({
    ok: false,
    exitCode: 3,
    output: "a\nb\nc\n[exit code 3]",
  });
});

it("L2 says something for a silent command, on a reused pipe too", async () => {
  const { call } = testOutpost();
  await call("terminal_run", { command: "mkdir a; echo first" });
  expect((await call("terminal_run", { command: "true" })).output).toBe("(no output)\n[exit code 0]");
  expect((await call("terminal_run", { command: "basename $PWD", workdir: "a" })).output).toBe("a\n[exit code 0]");
  expect((await call("terminal_run", { command: "true", workdir: "b" })).output).toContain("not a folder");
  expect((await call("terminal_run", { command: "a\0b" })).output).toContain("could not be started");
});

it.each(["", "setsid"])("T1 returns when the shell exits: %s sleep &", async (prefix) => {
  const result = await run(`${prefix} sleep 300 & echo $!`);
  expect(result.ok).toBe(true);
  expect(process.kill(Number.parseInt(result.output, 10))).toBe(true);
});

it("T2 ends grandchildren that ignore TERM on abort, and keeps the output", async () => {
  const abort = new AbortController();
  const command = `bash -c 'trap "" TERM; echo $$; sleep 300' & wait`;
  const controls = { signal: abort.signal, onOutput: () => abort.abort() };
  const { output } = await testOutpost().call("terminal_run", { command }, controls);
  expect(output).toMatch(/^\d+\n\[Cancelled/);
  await ended(Number.parseInt(output, 10));
});

it("T2 stops at the timeout, and ends what is left when the outpost closes", async () => {
  const { call, outpost } = testOutpost();
  expect((await call("terminal_run", { command: "sleep 300", timeout: 0.05 })).output).toContain("Stopped after");
  const { output } = await call("terminal_run", { command: "sleep 300 & echo $!" });
  await outpost.close();
  await ended(Number.parseInt(output, 10));
});

it("T3 caps the result, the live output and the spill file", async () => {
  const { call, scratch } = testOutpost();
  let live = 0;
  const command = "echo first; yes | head -c 30000000; echo last";
  const { output } = await call("terminal_run", { command }, { onOutput: (text) => (live += text.length) });
  expect(output).toMatch(/^first\n[y\n]+\[Cut here: 30000011 bytes.*\n[y\n]+last\n\[exit code 0\]$/);
  expect(output.split("\n").length).toBeLessThan(LIMITS.toolOutputLines);
  expect(live).toBeLessThan(2 * LIMITS.liveOutputBytes);
  expect(statSync(`${scratch}/${readdirSync(scratch).find((name) => name.endsWith(".log"))}`).size).toBe(SPILL_BYTES);
});

it.each([3000, 30000])("T3 pages through all of %i lines", async (count) => {
  const { call } = testOutpost();
  const id = idIn(await call("terminal_run", { command: `seq ${count}` }));
  const seen = [];
  for (let offset = 1; offset;) {
    const { output } = await call("terminal_process", { action: "log", id, offset });
    seen.push(...output.match(/^\d+$/gm).map(Number));
    offset = Number(/offset=(\d+)/.exec(output)?.[1]);
  }
  expect(seen).toEqual(Array.from({ length: count }, (_, index) => index + 1));
});

it("T4 passes on the user's variables, but no secret of Anima's", async () => {
  for (const name of ["ANIMA_TOKEN", "ANIMA_MODEL_API_KEY", "OPENAI_API_KEY"]) vi.stubEnv(name, "hidden");
  vi.stubEnv("SHOP_API_KEY", "mine");
  expect((await run("echo $ANIMA_TOKEN$ANIMA_MODEL_API_KEY$OPENAI_API_KEY$SHOP_API_KEY")).output).toMatch(/^mine\n/);
});

it.each([
  ["cat", 0],
  ["read answer </dev/tty", 1],
  ["git init -q; git -c user.name=t -c user.email=t@example.com commit --allow-empty", 1],
  ["git init -q; git -c user.name=t -c user.email=t@example.com commit --allow-empty -m x; git -p log", 0],
])("T5 never waits for a person: %s", async (command, exitCode) => {
  expect(await run(command)).toMatchObject({ exitCode });
});

it("T6 keeps the order of PATH, and loads the login PATH only when asked", async () => {
  const { home, call } = testOutpost();
  writeFileSync(`${home}/.profile`, "PATH=/login/bin:$PATH; echo welcome");
  vi.stubEnv("HOME", home);
  vi.stubEnv("SHELL", "/bin/sh");
  vi.stubEnv("PATH", "/venv/bin:/usr/bin:/bin");
  expect((await call("terminal_run", { command: "echo $PATH" })).output).toMatch(/^\/venv\/bin:\/usr\/bin:\/bin\n/);
  expect(loginPath()).toMatch(/^\/login\/bin:.*\/venv\/bin/);
});

it("runs a background command for its own conversation only", async () => {
  const { call } = testOutpost();
  const start = async (command) => idIn(await call("terminal_run", { command, background: true }));
  const id = await start("read name; echo hello $name");
  expect((await call("terminal_process", { action: "kill", id }, { conversationId: "c2" })).ok).toBe(false);
  expect((await call("terminal_process", { action: "list" })).output).toContain(`${id}  running`);
  await call("terminal_process", { action: "input", id, text: "you\n" });
  expect((await call("terminal_process", { action: "wait", id })).output).toBe("hello you\n[exit code 0]");
  expect((await call("terminal_process", { action: "kill", id: await start("sleep 300") })).exitCode).toBe(143);
});

const DETACHED =
  "setsid sh -c 'echo $$ > pid; exec sleep 300' > /dev/null 2>&1 & until [ -s pid ]; do sleep 0.01; done; cat pid; rm pid";

it.runIf(process.platform === "linux")("ends a process that left its group, when its command is stopped", async () => {
  const stop = new AbortController();
  const controls = { signal: stop.signal, onOutput: () => stop.abort() };
  const { output } = await testOutpost().call("terminal_run", { command: `${DETACHED}; sleep 300` }, controls);
  await ended(Number(/^\d+/.exec(output)[0]));
});

it.runIf(process.platform === "linux")("forgets one conversation's processes and output, and no other's", async () => {
  const { call, outpost, scratch } = testOutpost();
  const pidOf = async (command, conversationId) =>
    Number(/^\d+/.exec((await call("terminal_run", { command }, { conversationId })).output)[0]);
  const pids = [await pidOf("sleep 300 & echo $!; seq 100000", "c1"), await pidOf(DETACHED, "c1")];
  const other = await pidOf(DETACHED, "c10");
  const spills = () => readdirSync(scratch).filter((name) => name.endsWith(".log"));
  expect([spills().length, pids.filter(processStart)]).toEqual([1, pids]);
  expect(await outpost.answer("forgetConversation", { conversationId: "c1" })).toEqual({ ok: true, value: null });
  expect([spills(), [...pids, other].filter(processStart)]).toEqual([[], [other]]);
  await outpost.close();
  await ended(other);
});
