import { expect, it } from "vitest";
import { withArguments } from "./arguments.ts";
import { READERS } from "./assets.ts";
import { parseDocument } from "./frontmatter.ts";
import { scanImports } from "./imports.ts";

const read = async (kind, path, fields) => READERS[kind](path, await parseDocument(`---\n${fields}\n---\nBody`), []);

it.each([
  ["globs: **/*.{ts,tsx}", { always: false, globs: ["**/*.{ts,tsx}"] }],
  ['globs: "a, b" # two', { globs: ["a", "b"] }],
  ['globs: "a", "b"', { globs: ["a", "b"] }],
  ["globs: [*.js, *.ts]", { globs: ["*.js", "*.ts"] }],
  ["globs:\n  - **/*.ts\n  - !**/dist/**", { globs: ["**/*.ts", "!**/dist/**"] }],
  ['globs:\n  - !dist/** # built\n  - "*.ts"', { globs: ["!dist/**", "*.ts"] }],
  ["paths:\n- '*.php'", { globs: ["/*.php"] }],
  ["globs:\nAlwaysApply: Yes", { always: true, globs: [] }],
  ["description: Use when: #1\n  breaks", { always: false, description: "Use when: #1 breaks" }],
  ["description: |\n  a: b\ntrigger: always_on", { always: true, description: "a: b" }],
])("reads the rule %j", async (fields, rule) => {
  expect(await read("rule", ".cursor/rules/r.mdc", fields)).toMatchObject(rule);
});

it.each([
  ["description: d", { tools: null, deniedTools: [] }],
  ["tools: []", { tools: [] }],
  ["tools: Unknown, Bash(gh pr view:*),Grep", { tools: ["Unknown", "file_search"] }],
  ["tools: ['search/codebase', 'docs/*', mcp__git__log]", { tools: ["file_search", "mcp_docs_*", "mcp_git_log"] }],
  ['tools:\n  "*": false\n  grep: true\nsteps: 3', { tools: ["file_search", "mcp_grep"], maxSteps: 3 }],
  ["tools:\n  *: false", { tools: expect.not.arrayContaining(["*"]) }],
  [
    "permission:\n  edit: deny",
    { deniedTools: ["file_patch", "lsp_rename", "file_write", "file_move", "agents_md_write"] },
  ],
  ['permission:\n  bash:\n    "rm *": deny', { deniedTools: ["terminal_run", "terminal_process"] }],
  ["disallowedTools: Bash(rm *)", { deniedTools: ["terminal_run", "terminal_process"] }],
])("never widens the agent %j", async (fields, rights) => {
  expect(await read("agent", ".agents/agents/a/agent.md", fields)).toMatchObject({ name: "a", ...rights });
});

it("leaves out an agent that is disabled, or whose limits cannot be read", async () => {
  expect(await read("agent", "a.md", "disable: true")).toBeUndefined();
  expect(READERS.agent("a.md", await parseDocument("---\ntools: Read\nBody"), [])).toBeUndefined();
});

it.each([
  ["$ARGUMENTS[1] $0 \\$1", `a "b c"`, "b c a $1"],
  ["Do $ARGUMENTS", "$0 $& it's", "Do $0 $& it's"],
  ["It costs $5.", "a", "It costs $5.\n\nARGUMENTS: a"],
])("fills %j", (body, text, filled) => expect(withArguments(body, text)).toBe(filled));

it("finds imports outside code and comments", () => {
  expect(scanImports("@a.md me@b `x @c`\n```\n@d\n```\n<!--\n@e\n-->\nsee @f/g.md.").imports).toEqual([
    "a.md",
    "f/g.md",
  ]);
});
