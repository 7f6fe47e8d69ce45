import { execFile } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { openHomeStorage } from "../../habitat-api/config.ts";
import manifest from "../../package.json" with { type: "json" };
import { conversation as generated, writeConversations } from "../bench/generated-log.ts";
import { binary } from "../support/build.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { KEYS, openTerminal } from "../support/terminal.ts";

const BINARIES = ["anima", "anima-client", "anima-probe"];
let stack;
let conversation;
beforeAll(async () => {
  stack = await startStack();
  conversation = await stack.converse(await stack.repository({ "a.txt": "old\n" }));
  await conversation.turn([
    call("file_read", { path: "a.txt" }),
    call("file_patch", { path: "a.txt", old_string: "old", new_string: "new" }),
    call("terminal_run", { command: "echo printed; exit 3" }),
    { text: "First answer\n\n```js\nconst a = 1;\n```" },
  ]);
  await conversation.turn([{ text: "Second answer" }]);
});
afterAll(() => stack.close());

describe("anima-client replay", () => {
  it("plays, steps by turn and by event, and changes speed", async () => {
    const terminal = openTerminal(stack, ["replay", conversation.id, "--speed", "64"]);
    const [, total] = await terminal.waitFor(/ended 64x · event (\d+)/);
    await terminal.waitFor("Second answer");
    expect(terminal.scrollback()).toMatch(/1 - old\n.*1 \+ new\n✗ Run echo printed; exit 3 {2}exit 3\n {2}│ printed/);
    expect(terminal.raw()).toContain("\x1b[35mconst");
    terminal.type("g");
    await terminal.waitFor(`paused 64x · event 1/${total}`);
    terminal.type(KEYS.right);
    await terminal.waitFor("event 2/");
    terminal.type(KEYS.down);
    await terminal.waitFor("turn 1/2 · TurnEnded");
    await terminal.waitFor(/Back to event 1[\s\S]*First answer/);
    expect(terminal.scrollback().split("Back to event 1")[1]).toMatch(/First answer(?![\s\S]*Second answer)/);
    terminal.type("- ");
    await terminal.waitFor("ended 16x");
    terminal.type("q");
    expect(await terminal.exited).toBe(0);
  });

  it("pauses, and honours NO_COLOR but not CI", async () => {
    const terminal = openTerminal(stack, ["replay", conversation.id, "--speed", "0.001"], {
      env: { NO_COLOR: "1", CI: "true" },
    });
    await terminal.waitFor("playing");
    await terminal.waitFor(/event (?!1\/)/);
    terminal.type(" ");
    await terminal.waitFor("paused");
    terminal.type("G");
    await terminal.waitFor("Second answer");
    expect(terminal.raw().replaceAll("\x1b", "ESC")).not.toMatch(/ESC\[[\d;]*m/);
  });

  it("prints only the last turn after a long jump", async () => {
    const own = await startStack({ probe: false });
    onTestFinished(own.close);
    const storage = await openHomeStorage(own.home());
    const total = await writeConversations(storage.log, 1, () => ["long", generated(0, 60)]).finally(storage.close);
    const terminal = openTerminal(own, ["replay", "long", "--speed", "0.001"]);
    await terminal.waitFor("playing");
    terminal.type("G");
    await terminal.waitFor(new RegExp(`On to event ${total}[^]*Run npx[^]*ended`));
    expect(terminal.scrollback().match(/Run npx/g)).toHaveLength(1);
  });

  it("U4 leaves nothing of the live rows behind in a narrower window", async () => {
    const other = await stack.converse(await stack.repository({ "a.txt": "" }));
    await other.send([call("terminal_run", { command: "printf 'row%072d\\n' 1 2 3; sleep 60" })]);
    await other.until(({ type, data }) => type === "ToolOutputStreamed" && data.text.includes("03"));
    const terminal = openTerminal(stack, ["replay", other.id, "--speed", "64"]);
    await terminal.waitFor(/03\n[\s\S]*ended/);
    terminal.resize(50, 24);
    await terminal.waitFor(/…\n\n.*ended/);
    expect(
      terminal
        .scrollback()
        .match(/script:|Run|│ row|ended/g)
        .join(),
    ).toBe("script:,Run,│ row,│ row,│ row,ended");
    await other.mutate("cancelTurn");
  });

  it("prints what `anima replay` prints when there is no terminal", async () => {
    const { stdout, code } = await stack.client(["replay", conversation.id]).exited;
    expect([code, stdout]).toEqual([0, (await stack.run("anima", ["replay", conversation.id])).stdout]);
    expect(stdout).toContain("Second answer");
  });

  it("refuses an unknown conversation and a bad speed", async () => {
    expect(await stack.client(["replay", "nope"]).exited).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("nope"),
    });
    expect((await stack.client(["replay", conversation.id, "--speed", "x"]).exited).code).toBe(2);
  });
});

describe("the command line", () => {
  let env;
  beforeAll(() => {
    env = stack.envOf("shell", { ANIMA_HABITAT_URL: stack.url, ANIMA_TOKEN: stack.token });
    for (const name of BINARIES) symlinkSync(binary(name), join(stack.root, name));
    env.PATH = `${stack.root}:${env.PATH}`;
  });
  const COMPLETE = `source <("$1" completion); COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); "_$1_yargs_completions"; echo "\${COMPREPLY[@]}"`;
  async function complete(line, extra) {
    const { stdout, stderr } = await promisify(execFile)(
      "bash",
      ["--norc", "-c", COMPLETE, "bash", ...line.split(" ")],
      { env: { ...env, ...extra } },
    );
    return (stdout + stderr).trim();
  }

  it.each([
    ["anima ver", "verify"],
    ["anima token cr", "create"],
    ["anima-probe --ro", "--root"],
    ["anima-client rep", "replay"],
    ["anima-client coding --res", "--resume"],
    ["anima-client coding --mode ", "plan ask auto"],
  ])("completes `%s` in bash", async (line, words) => expect(await complete(line)).toBe(words));

  it.each(["replay", "coding --resume"])("completes conversation ids after `%s`", async (words) => {
    expect(await complete(`anima-client ${words} `)).toContain(conversation.id);
    expect(await complete(`anima-client ${words} `, { ANIMA_TOKEN: "wrong" })).toBe("");
  });

  it.each(BINARIES)("%s --version", async (name) => {
    expect(await stack.run(name, ["--version"])).toMatchObject({ code: 0, stdout: `${manifest.version}\n` });
  });
});
