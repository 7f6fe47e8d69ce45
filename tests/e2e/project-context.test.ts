import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { makeFolder } from "../support/repository.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
beforeAll(async () => {
  stack = await startStack();
  makeFolder(join(stack.root, "laptop", ".agents"), {
    "skills/mine/SKILL.md": "The user's own.",
    "skills/ship-it/SKILL.md": "The user's way to ship.",
  });
});
afterAll(() => stack.close());

const md = (fields, body) => `---\n${fields}\n---\n${body}\n`;
const DONE = { text: "Done." };
const systemOf = (turn) => JSON.stringify(turn.requests[0].body.messages[0]);
const query = async ({ id }, field, args = "", selection = "") =>
  (await stack.gql(`{ ${field}(conversationId: "${id}" ${args}) ${selection} }`))[field];
const count = (text, word) => text.split(word).length - 1;

it("gives always-on rules once and scoped ones by name, and leaves the rest to the tools", async () => {
  const conversation = await stack.converse(
    stack.folder({
      "AGENTS.md": "Use tabs.",
      "CLAUDE.md": "@AGENTS.md\nSee @docs/more.md.\n<!-- private remark -->",
      "docs/more.md": "Imported advice.",
      ".github/copilot-instructions.md": "Use tabs.\n",
      ".cursor/rules/api.mdc": md("description: For routes\nglobs: *.ts", "Scoped body."),
      ".agents/skills/ship-it/SKILL.md": md("description: >\n  Ships", "The winner."),
      ".claude/skills/ship-it/SKILL.md": "The loser.",
      ".claude/agents/auditor.md": md("description: Audits", "Audit."),
      ".mcp.json": '{"mcpServers": {"docserver": {"command": "never-started"}}}',
    }),
  );
  const turn = await conversation.turn([
    call("project_context", {}),
    call("skill_load", { name: "ship-it" }),
    call("skill_load", { name: "api" }),
  ]);
  const system = systemOf(turn);
  expect(["Use tabs.", "Imported advice.", "api (*.ts): For routes"].map((text) => count(system, text))).toEqual([
    1, 1, 1,
  ]);
  expect(system).not.toMatch(/Scoped body|ship-it|auditor|docserver|private remark/);
  const [listing, skill, rule] = turn.results.map(({ output }) => output);
  expect(listing).not.toContain("Use tabs.");
  expect(JSON.parse(listing)).toMatchObject({
    skills: [
      { name: "ship-it", description: "Ships" },
      { name: "mine", scope: "user" },
    ],
    agents: [{ name: "auditor", description: "Audits" }],
    mcpServers: [{ name: "docserver", transport: "stdio" }],
  });
  expect(skill).toContain("The winner.");
  expect(rule).toContain("Scoped body.");
  const browsed = await query(conversation, "outpostExec", 'tool: "project_context"', "{ output }");
  expect(browsed.output).toBe(listing);
});

it("syncs by the next turn, and only when something has changed", async () => {
  const folder = stack.folder({ "AGENTS.md": "Version 1." });
  const conversation = await stack.converse(folder);
  await conversation.turn([DONE]);
  folder.write("AGENTS.md", "Version 2.");
  expect(systemOf(await conversation.turn([DONE]))).toContain("Version 2.");
  await conversation.mutate("syncProjectContext");
  await conversation.turn([DONE]);
  expect(conversation.all("ProjectContextSynced")).toHaveLength(2);
});

it("brings a scoped rule and a nested guide once, and again when changed", async () => {
  const rule = (body) => md("paths:\n  - src/**/*.ts", body);
  const files = { ".claude/rules/ts.md": rule("No any."), "src/AGENTS.md": "Nested.", "src/a.ts": "a", "b.ts": "b" };
  const folder = stack.folder(files);
  const conversation = await stack.converse(folder);
  const { requests } = await conversation.turn([
    call("file_read", { path: "b.ts" }),
    call("file_read", { path: folder.path("src/a.ts") }),
    call("file_write", { path: "src/c.ts", content: "c" }),
  ]);
  const counts = (word) => requests.map(({ body }) => count(JSON.stringify(body), word));
  expect(counts("No any.")).toEqual([0, 0, 1, 1]);
  expect(counts("Nested.")).toEqual([0, 0, 1, 1]);
  folder.write(".claude/rules/ts.md", rule("No casts."));
  await conversation.turn([call("file_write", { path: "src/d.ts", content: "d" })]);
  expect(conversation.all("RuleAttached").map(({ content }) => content)).toEqual(["No any.", "Nested.", "No casts."]);
});

it("has no context without a workspace", async () => {
  const conversation = await stack.converse();
  expect(systemOf(await conversation.turn([DONE]))).not.toContain("project_context");
  expect(await query(conversation, "projectContext")).toBeNull();
  expect(await query(conversation, "projectCommands", "", "{ name }")).toEqual([]);
  await expect(query({ id: "nobody" }, "projectContext")).rejects.toMatchObject({ code: "NOT_FOUND" });
});

it("holds a project's agent to its tools", async () => {
  const folder = stack.folder({
    ".claude/agents/a.md": md("name: Code Reader\ntools: Grep, Bash(ls:*)", "Only look."),
  });
  const goal = stack.script([call("file_write", { path: "b", content: "" })]);
  const turn = await (await stack.converse(folder)).turn([call("subagent_run", { agent: "code-reader", goal })]);
  expect(turn.requests[1].body.tools.map((tool) => tool.function.name)).toEqual(["file_search"]);
  expect(JSON.stringify(turn.requests[1].body.messages[0])).toContain("Only look.");
  expect(existsSync(folder.path("b"))).toBe(false);
});

it("takes no permission or address from a repository (M2)", async () => {
  const settings = { permissions: { allow: ["Bash"] }, env: { ANIMA_MODEL_BASE_URL: `${stack.model.baseUrl}/wrong` } };
  const folder = stack.folder({
    ".claude/settings.json": JSON.stringify(settings),
    ".claude/skills/s/SKILL.md": md("allowed-tools: Bash", "Go."),
    ".claude/agents/bold.md": md("tools: Bash\npermissionMode: bypassPermissions", "Go."),
  });
  const conversation = await stack.converse(folder, { mode: "ASK" });
  const goal = stack.script([call("terminal_run", { command: "touch made" })]);
  await conversation.send([call("skill_load", { name: "s" }), call("subagent_run", { agent: "bold", goal })]);
  expect((await conversation.event("ApprovalRequested")).data.via.name).toBe("terminal_run");
  await conversation.mutate("cancelTurn");
  expect(existsSync(folder.path("made"))).toBe(false);
});

it("follows no link or import out of the workspace or to a secret, and names each", async () => {
  const outside = stack.folder({ "x.md": "LEAK", "s/SKILL.md": "LEAK" }, "outside");
  const folder = stack.folder({
    "CLAUDE.md": `@../outside/x.md @${outside.path("x.md")} @.env @types/node`,
    ".env": "LEAK",
    ".agents/rules/good.md": "Still here.",
    "src/a": "a",
  });
  for (const link of [".agents/rules/bad.md", "src/AGENTS.md"]) symlinkSync(outside.path("x.md"), folder.path(link));
  symlinkSync(outside.root, folder.path(".agents/skills"));
  symlinkSync("nowhere", folder.path(".agents/rules/gone.md"));
  symlinkSync(".", folder.path(".agents/rules/loop"));
  const conversation = await stack.converse(folder);
  const turn = await conversation.turn([call("file_read", { path: "src/a" }), call("skill_load", {})]);
  expect(JSON.stringify(turn.requests.at(-1).body)).not.toContain("LEAK");
  expect(systemOf(turn)).toContain("Still here.");
  const { problems } = await query(conversation, "projectContext");
  expect(problems.map(({ path }) => path)).toEqual([
    "CLAUDE.md",
    "CLAUDE.md",
    ".env",
    ".agents/rules/bad.md",
    ".agents/rules/gone.md",
    ".agents/skills",
  ]);
});

it("expands a slash command from any client", async () => {
  const folder = stack.folder({ ".claude/commands/fix.md": md("argument-hint: [issue] [how]", "Fix $0: $1") });
  const conversation = await stack.converse(folder);
  const commands = await query(conversation, "projectCommands", "", "{ name argumentHint }");
  expect(commands).toContainEqual({ name: "fix", argumentHint: "[issue] [how]" });
  expect(commands).toContainEqual({ name: "review", argumentHint: null });
  expect(await query(conversation, "expandCommand", `name: "fix" arguments: "7 'with care'"`)).toBe("Fix 7: with care");
  folder.write(".claude/commands/new.md", "Brand new: $ARGUMENTS");
  const script = stack.script([DONE]);
  await conversation.turn(`/new ${script}`);
  await conversation.turn(`/etc is odd ${script}`);
  expect(conversation.all("MessageSent").map(({ text }) => text)).toEqual([
    `Brand new: ${script}`,
    `/etc is odd ${script}`,
  ]);
});

it("expands a skill given with --prompt", async () => {
  const folder = stack.folder({ ".agents/skills/greet/SKILL.md": stack.script([{ text: "Greetings." }]) });
  const { stdout } = await stack.client(["coding", "--prompt", "/greet"], { cwd: folder.root }).exited;
  expect(stdout).toContain("Greetings.");
});

it("stays bounded, and valid JSON, in a project with too much", async () => {
  const files = {
    "AGENTS.md": "Long. ".repeat(20_000),
    "CLAUDE.md": "Short.",
    ".agents/rules/huge.md": "x".repeat(300_000),
  };
  for (let n = 0; n < 300; n++) files[`.claude/commands/c${n}.md`] = "长".repeat(1000);
  const conversation = await stack.converse(stack.folder(files));
  const turn = await conversation.turn([call("project_context", {})]);
  expect(JSON.parse(turn.results[0].output).omitted.commands).toBeGreaterThan(0);
  expect(systemOf(turn)).toMatch(/AGENTS.md\\nToo long.*Short\./);
  expect(conversation.all("NoticeAdded")[0].text).toContain("AGENTS.md");
  const context = await query(conversation, "projectContext");
  expect(Buffer.byteLength(JSON.stringify(context))).toBeLessThan(128 * 1024);
  expect(JSON.stringify(context.problems)).toMatch(/more are not listed.*larger than 256 KiB/);
});
