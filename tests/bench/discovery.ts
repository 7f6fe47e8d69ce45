import { Projects } from "../../outpost/project/projects.ts";
import { createSandbox } from "../support/stack.ts";
import { medianTime, report, sourcePath, timed } from "./measure.ts";

const many = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)));
const asset = (fields, index) =>
  `---\n${fields}\n---\n${`Advice number ${index}, in a line of usual length.\n`.repeat(40)}`;
const assets = (rules) => ({
  "AGENTS.md": "Run the tests.\n".repeat(200),
  "CLAUDE.md": "@AGENTS.md\n",
  ".mcp.json": JSON.stringify({ mcpServers: { docs: { command: "docs-server" } } }),
  ...many(rules, (n) => [`.cursor/rules/r${n}.mdc`, asset(`description: Rule ${n}\nglobs: src/part${n}/**/*.ts`, n)]),
  ...many(5, (n) => [`.claude/skills/s${n}/SKILL.md`, asset(`name: s${n}\ndescription: >\n  Skill ${n}`, n)]),
});

export async function run() {
  const sandbox = await createSandbox();
  try {
    const folder = sandbox.repository({});
    for (let index = 0; index < 50_000; index++) folder.write(sourcePath(index), "");
    for (const rules of [10, 200]) {
      for (const [path, content] of Object.entries(assets(rules))) folder.write(path, content);
      const { root } = folder;
      const projects = new Projects(sandbox.home());
      const context = { root, home: sandbox.home(), mode: "auto", approved: [] };
      const read = (index) => projects.withRules({ ok: true, output: "" }, context, sourcePath(index));
      const label = `50,000 files, ${rules} rules`;
      report(`${label}: first discovery`, await timed(() => projects.context(root)), "ms");
      report(`${label}: nothing changed`, await medianTime(101, () => projects.context(root)), "ms");
      report(`${label}: the rules for one read`, await medianTime(101, read), "ms");
    }
  } finally {
    await sandbox.close();
  }
}
