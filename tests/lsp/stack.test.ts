import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { isAlive } from "../support/processes.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { BIN, fakeServer, startsIn } from "./support.ts";

let stack;
const startProbe = async () => {
  const env = { ANIMA_LANGUAGE_SERVERS: "", PATH: `${BIN}:${process.env.PATH}`, OPENAI_API_KEY: "made-up" };
  stack.probe = await stack.startProbe({ env });
};
beforeAll(async () => {
  stack = await startStack({ probe: false });
  mkdirSync(stack.home("laptop"), { recursive: true });
  const config = { diagnosticsSeconds: 50, languageServers: { fake: fakeServer(stack.root, "parent") } };
  writeFileSync(join(stack.home("laptop"), "probe.json"), `\uFEFF// Mine\r\n${JSON.stringify(config)}`);
  await startProbe();
});
afterAll(() => stack.close());

const load = call("toolset_load", { toolsets: ["lsp"] });
const write = (path, content) => call("file_write", { path, content });

it("offers the tools on demand, and undoes a rename as one", async () => {
  const files = { "a.js": "export const one = 1;\n", "b.js": 'import { one } from "./a.js";\none;\n' };
  const workspace = stack.repository(files);
  const contents = () => Object.keys(files).map((path) => readFileSync(join(workspace.root, path), "utf8"));
  const chat = await stack.converse(workspace);
  const turn = await chat.turn([load, call("lsp_rename", { path: "a.js", line: 1, symbol: "one", new_name: "uno" })]);
  expect(turn.requests.map(({ body }) => JSON.stringify(body.tools).includes("lsp_hover"))).toEqual([
    false,
    true,
    true,
  ]);
  expect(turn.requests[0].bytes).toBeLessThan(10_000);
  expect(contents()).toEqual(Object.values(files).map((text) => text.replaceAll("one", "uno")));
  await chat.mutate("undoTurn", "", "{ __typename }");
  expect(contents()).toEqual(Object.values(files));
  const after = await chat.turn([call("lsp_definition", { path: "b.js", line: 2, symbol: "one" })]);
  expect(after.results[0].output).toBe("a.js:1:export const one = 1;");
});

it("asks for a lookup but never for an edit, and remembers once and always", async () => {
  const workspace = stack.repository({ "a.fake": "one\n" });
  let serial = 0;
  const checks = async (chat) =>
    (await chat.turn([write("a.fake", `BAD ${++serial}\n`)])).results[0].output.includes("New problems");
  const approve = async (chat, decision) => {
    const from = await chat.send([load, call("lsp_diagnostics", { path: "a.fake" })]);
    const { data } = await chat.event("ApprovalRequested", from);
    expect(data.grants).toEqual([
      { tool: "terminal_run", pattern: fakeServer(stack.root, "parent").command.join(" ") },
    ]);
    await chat.approve(data.callId, decision);
    await chat.event("TurnEnded", from);
  };
  const [first, second, third] = await Promise.all([1, 2, 3].map(() => stack.converse(workspace, { mode: "ASK" })));
  expect([await checks(first), await checks(first)]).toEqual([false, false]);
  const notices = (await first.items()).filter(({ role }) => role === "notice").map(({ text }) => text);
  expect(notices).toEqual([expect.stringContaining('"run lsp_diagnostics on a.fake"')]);
  expect(JSON.stringify(stack.model.requests.at(-1).body)).not.toContain("To turn that on");
  await approve(first, "DENY");
  expect(startsIn(stack.root)).toEqual([]);
  await approve(first, "ONCE");
  expect([await checks(first), await checks(second)]).toEqual([true, false]);
  await approve(second, "ALWAYS");
  expect(await checks(third)).toBe(true);
  const planning = await stack.converse(workspace, { mode: "PLAN" });
  expect((await planning.turn([load, call("lsp_outline", { path: "a.fake" })])).results[1].denied).toBe(true);
});

it("gives a server no secrets, and leaves none behind a killed probe", async () => {
  await (await stack.converse(stack.repository({ a: "" }))).turn([write("a.fake", "BAD\n")]);
  const { pids, variables } = startsIn(stack.root).at(-1);
  expect(variables.filter((name) => /^ANIMA_|_API_KEY$/.test(name))).toEqual([]);
  expect(pids.filter(isAlive)).toHaveLength(2);
  await stack.probe.stop("SIGKILL");
  await startProbe();
  await expect.poll(() => pids.filter(isAlive)).toEqual([]);
});
