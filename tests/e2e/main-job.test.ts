import { exec, execSync } from "node:child_process";
import { chmodSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { BROKEN_PROJECT } from "../support/repository.ts";
import { call, gate } from "../support/scripted-model.ts";
import { createSandbox, notOnSqlite, startStack } from "../support/stack.ts";

const REPAIR = [
  call("terminal_run", { command: "node --test" }),
  call("file_search", { pattern: "function add" }),
  call("file_read", { path: "src/math.js" }),
  call("file_patch", { path: "src/math.js", old_string: "a - b", new_string: "a + b" }),
  call("terminal_run", { command: "node --test" }),
  { text: "Fixed: add subtracted." },
];

describe("anima up", () => {
  let sandbox;
  let up;
  let command;
  beforeAll(async () => {
    sandbox = await createSandbox();
    up = sandbox.start("anima", ["up", sandbox.folder({}, "my project").root, "--port", "0", "--no-open"], {
      env: sandbox.modelEnv,
    });
    [, command] = await up.printed(/Terminal +(.+)\n/);
  });
  afterAll(() => sandbox.close());

  it("lets the client repair a repository with no further set-up", async () => {
    const repository = sandbox.repository(BROKEN_PROJECT);
    const prompt = `fix the failing test ${sandbox.script(REPAIR)}`;
    const args = ["coding", "--workspace", repository.root, "--mode", "auto", "--prompt", prompt];
    const client = await sandbox.run("anima-client", args);
    expect(client).toMatchObject({ code: 0, stdout: "Fixed: add subtracted.\n" });
    expect(repository.read("src/math.js")).toContain("a + b");
    const results = sandbox.model.requests
      .findLast(({ script }) => script)
      .body.messages.filter(({ role }) => role === "tool");
    expect(results.map(({ content }) => content)).toEqual([
      expect.stringMatching(/fail 1/),
      expect.stringContaining("src/math.js"),
      expect.stringMatching(/2\s+return a - b/),
      expect.stringContaining("+  return a + b;"),
      expect.stringMatching(/pass 1/),
    ]);
  });

  it("prints a client command that runs as shown", async () => {
    const { ANIMA_HOME: _, ...env } = sandbox.envOf("elsewhere");
    const prompt = sandbox.script([{ text: "Hello." }]);
    const stdout = await new Promise((resolve) =>
      exec(`${command} --prompt '${prompt}'`, { env }, (_, out) => resolve(out)),
    );
    expect(stdout).toBe("Hello.\n");
  });

  it.skipIf(notOnSqlite())("keeps its files private, and tokens out of the process list", () => {
    for (const name of ["anima.db", "client.json", "local-tokens.json"]) {
      expect(statSync(join(sandbox.home(), name)).mode & 0o777, name).toBe(0o600);
    }
    const tokens = Object.values(JSON.parse(readFileSync(join(sandbox.home(), "local-tokens.json"), "utf8")));
    const visible = execSync("ps -eo args").toString() + readFileSync(join(sandbox.home(), "anima.db-wal"), "latin1");
    expect(tokens).toHaveLength(2);
    for (const token of tokens) expect(visible).not.toContain(token);
  });

  it.skipIf(notOnSqlite())("refuses a second Habitat on the same home", async () => {
    const second = await sandbox.run("anima", ["serve", "--port", "0"]);
    expect(second.code).toBe(1);
    expect(second.stderr).toContain(`Another Habitat (pid ${up.pid}) is already running`);
  });
});

describe("anima-client coding --prompt", () => {
  let stack;
  let repository;
  const run = (steps, ...args) =>
    stack.client(["coding", "--prompt", stack.script(steps), ...args], { cwd: repository.root });
  beforeAll(async () => {
    stack = await startStack();
    repository = stack.repository(BROKEN_PROJECT);
  });
  afterAll(() => stack.close());

  it("prints one event a line with --json", async () => {
    const { stdout, code } = await run([call("file_list"), { text: "Done." }], "--json").exited;
    const types = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).type);
    expect(code).toBe(0);
    expect(types).toEqual(
      expect.arrayContaining(["TurnStarted", "ModelRequested", "ToolCallCompleted", "TextStreamed"]),
    );
    expect(types.at(-1)).toBe("TurnEnded");
  });

  it("denies an approval and names --mode auto", async () => {
    const { stderr } = await run([call("terminal_run", { command: "touch made" }), { text: "Could not." }]).exited;
    expect(stderr).toContain("--mode auto");
    expect(() => repository.read("made")).toThrow();
  });

  it("exits non-zero when the turn fails", async () => {
    const failed = await run([{ status: 401, body: { error: { message: "Incorrect API key" } } }]).exited;
    expect(failed).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("Incorrect API key") });
  });

  it("prints a retried answer once, and no terminal escape", async () => {
    const { stdout } = await run([{ text: "Half an", drop: true, times: 1, next: { text: "Whole\u001b[2J answer" } }])
      .exited;
    expect(stdout).toMatch(/^Whole.* answer\n$/);
    expect(stdout).not.toContain("\u001b");
  });

  it("cancels the turn on Ctrl+C", async () => {
    const client = run([{ text: "Thinking", hold: gate().hold }], "--json");
    await client.printed(/TextStreamed/);
    const { code, stdout } = await client.stop("SIGINT");
    expect(code).toBe(130);
    expect(stdout).toContain('"outcome":"cancelled"');
  });

  it("continues the workspace's latest conversation, and lists it", async () => {
    await run([{ text: "The password is swordfish." }]).exited;
    await run([{ text: "Again." }], "--continue").exited;
    expect(JSON.stringify(stack.model.requests.findLast(({ script }) => script).body)).toContain("swordfish");
    const [newest] = JSON.parse((await stack.client(["list", "--json"]).exited).stdout);
    expect(newest).toMatchObject({ workspaceRoot: repository.root, status: "IDLE" });
  });

  it("starts this machine's probe when there is none, and leaves it running", async () => {
    const options = { machine: "desktop", cwd: repository.root };
    const { code } = await stack.client(["coding", "--prompt", stack.script([call("file_list")])], options).exited;
    const { id } = (await stack.gql("{ habitat { id } }")).habitat;
    const { pid } = JSON.parse(readFileSync(join(stack.home("desktop"), `probes/habitat-${id}/attached.json`), "utf8"));
    const { outposts } = await stack.gql("{ outposts { online } }");
    process.kill(pid);
    expect(code).toBe(0);
    expect(outposts).toEqual([{ online: true }, { online: true }]);
  });

  it("takes a prompt that begins with a dash", async () => {
    const prompt = `- first ${stack.script([{ text: "Done." }])}`;
    expect((await stack.client(["coding", "--prompt", prompt]).exited).stdout).toBe("Done.\n");
  });

  it.each([
    ["anima", ["serve", "--host", ""], "--host is empty"],
    ["anima-client", ["coding", "--workspace", "", "--prompt", "hi"], "--workspace is empty"],
    ["anima-probe", ["--root", ""], "--root is empty"],
    ["anima-probe", ["--habitat-url", "a", "--habitat-url", "b"], "more than once"],
  ])("refuses %s %j", async (name, args, message) => {
    expect(await stack.run(name, args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });

  it.each([
    [["--workspace", "/no/such/folder"], {}, "/no/such/folder"],
    [["--resume", "nothing"], {}, "There is no conversation nothing"],
    [[], { ANIMA_TOKEN: "wrong" }, "refused the token"],
    [["--model", "nonsense"], {}, "provider/model"],
  ])("explains bad input: %j %j", async (args, env, message) => {
    const failed = await stack.client(["coding", "--prompt", "hi", ...args], { env }).exited;
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });
});

it("opens the browser with a single-use ticket, never the token", async ({ onTestFinished }) => {
  const sandbox = await createSandbox();
  onTestFinished(() => sandbox.close());
  const folder = sandbox.folder({ browser: '#!/bin/sh\necho "$1" > "$(dirname "$0")/link"\n' });
  chmodSync(folder.path("browser"), 0o755);
  const up = sandbox.start("anima", ["up", "--port", "0"], { env: { BROWSER: folder.path("browser") } });
  const [, url, token] = await up.printed(/(http\S+)\/#token=(\S+)/);
  await expect.poll(() => folder.read("link")).toMatch(/#token=ticket_\w+\n/);
  const headers = { authorization: `Bearer ${folder.read("link").trim().split("=")[1]}` };
  const redeem = () => fetch(`${url}/sign-in`, { method: "POST", headers });
  expect(await (await redeem()).json()).toEqual({ token });
  expect((await redeem()).status).toBe(401);
});

it("says how to set a model when there is none, and takes one without a restart", async ({ onTestFinished }) => {
  const stack = await startStack({
    probe: false,
    habitatEnv: { ANIMA_MODEL: "", ANIMA_MODEL_BASE_URL: "", OPENAI_API_KEY: "unused" },
  });
  onTestFinished(() => stack.close());
  const conversation = await stack.converse();
  expect(await conversation.turn("hello")).toMatchObject({
    outcome: "failed",
    error: expect.stringContaining("ANIMA_MODEL"),
  });
  expect(stack.model.requests).toEqual([]);

  const config = `\uFEFF{\r\n  // mine\r\n  "model": "local/scripted",\r\n  "providers": { "local": { "baseUrl": "${stack.model.baseUrl}", "models": { "scripted": { "price": { "input": 1, "output": 2 } } } } },\r\n}`;
  stack.folder({ "habitat.json": config }, "habitat/anima");
  const usage = { prompt_tokens: 1000, completion_tokens: 500 };
  const turn = await conversation.turn([
    { ...call("todo_write", { items: ["a"] }), usage },
    { text: "Hi.", usage },
  ]);
  expect(turn).toMatchObject({ outcome: "completed", usage: { input: 2000, output: 1000, cost: 0.004 } });
});
