// Each row is taken at its stated size and at ten times that. "Held up" is the longest that a small request to the
// same probe waited meanwhile, at the larger size. It writes 1.3 GB of temporary files.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { appendFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { promisify } from "node:util";
import { WorkspaceBrowser } from "../../client/api/browse.ts";
import { fileFinder } from "../../client/api/mentions.ts";
import { FOLDERS } from "../../client/api/operations.ts";
import { ROOT } from "../../deploy/build/bundle.ts";
import { startBrowser } from "../support/browser.ts";
import { cleanEnv } from "../support/processes.ts";
import { findProgram } from "../support/requires.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { openTerminal, STILL } from "../support/terminal.ts";
import { figure, report, reportCells, residentMiB, timed } from "./measure.ts";

const DONE = { text: "All done." };
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** Runs `work` while asking the probe for something small. */
async function watched(stack, work) {
  const variables = { outpostInstanceId: stack.probe.instanceId, path: stack.folder({}, "empty").root };
  let [heldUp, over] = [0, false];
  const asking = (async () => {
    for (; !over; await pause(10)) {
      heldUp = Math.max(heldUp, await timed(() => stack.connection.request(FOLDERS, variables)));
    }
  })();
  const [ms] = await Promise.all([timed(work).finally(() => (over = true)), asking]);
  return { ms, heldUp };
}

/** What a group of rows works with. */
async function placeIn(stack, folder, row) {
  const conversation = await stack.converse(folder);
  const turn = async (steps, expected) => {
    const { results, outcome } = await conversation.turn([...steps, DONE]);
    assert.equal(outcome, "completed");
    assert.match(results.at(-1).output, expected);
  };
  return {
    conversation,
    turn,
    browser: new WorkspaceBrowser(stack.connection, conversation.id),
    tool: (title, name, args, expected) => row(title, () => turn([call(name, args)], expected)),
    /** Each gives its own name to the time until `text` shows. */
    async inTui(title, text, keys) {
      const open = () =>
        openTerminal(stack, ["coding", "--resume", conversation.id], { env: { ...STILL.env, ...stack.clientEnv } });
      let terminal = keys && open();
      await terminal?.waitFor("scripted ·");
      await row(`TUI: ${title}`, () => {
        terminal ??= open();
        if (keys) terminal.type(keys);
        return terminal.waitFor(text, 60_000);
      });
      terminal.pty.kill();
    },
    async inWorkbench(title, work) {
      const { page } = stack;
      if (!page) return;
      await page.goto(`${stack.url}/c/${conversation.id}`);
      await page.getByRole("textbox", { name: "message" }).waitFor();
      await row(`workbench: ${title}`, () => work(page));
      await page.goto("about:blank");
    },
  };
}

/** Not by `execFileSync`: a connection that stays silent for long is closed. */
const shell = (cwd, script) => promisify(execFile)("sh", ["-ec", script], { cwd, env: cleanEnv(cwd) });

async function repository(stack, scale, row) {
  const folder = stack.repository({ "vendor/zz/wanted-needle.ts": "const soughtAfter = 1;\n" });
  const some = `find . -path './.*' -prune -o -type f -size -40 -print | awk 'NR % ${10 / scale} == 0' | head -${3000 * scale}`;
  await shell(join(ROOT, "node_modules"), `${some} | tar -cf - -T - | tar -xf - -C '${folder.path("vendor")}'`);
  await shell(folder.root, "git -c core.compression=0 -c core.bigFileThreshold=1 -c core.autocrlf=false add -A");
  folder.git("-c", "gc.auto=0", "commit", "-qm", "Vendor");
  await row("create a conversation", () => stack.converse(folder));
  const { tool, browser, inTui, inWorkbench } = await placeIn(stack, folder, row);
  await tool("list", "file_list", {}, /vendor/);
  await tool("search, one match", "file_search", { pattern: "soughtAfter" }, /wanted-needle/);
  await tool("search by a glob", "file_search", { glob: "**/zz/**" }, /wanted-needle/);
  await row("search names and contents", async () => assert((await browser.search("soughtafter")).hits.length));
  const find = fileFinder(stack.connection, { outpostInstanceId: stack.probe.instanceId, workspaceRoot: folder.root });
  await row("@, the first key", async () => assert((await find("e")).length));
  await row("@, a later key", async () => assert((await find("es")).length));
  await inTui("@ finds a file", "wanted-needle.ts", "@wantedneedle");
  await inWorkbench("@ finds a file", async (page) => {
    await page.getByRole("textbox", { name: "message" }).pressSequentially("@wantedneedle");
    await page.getByRole("option", { name: "wanted-needle.ts" }).waitFor();
  });
  return folder;
}

async function wideFolder(stack, scale, row) {
  const folder = stack.repository({ ".gitignore": "*.log\ndist/\n" });
  await shell(folder.root, `mkdir many; seq -f many/entry-%g.txt 0 ${10_000 * scale - 1} | xargs touch`);
  const { tool, browser, inWorkbench } = await placeIn(stack, folder, row);
  await tool("list", "file_list", {}, /more inside/);
  await tool("read a name that is not there", "file_read", { path: "many/entry.txt" }, /does not exist/);
  await row("browse", async () => assert((await browser.list("many")).entries.length >= 10_000));
  const find = fileFinder(stack.connection, { outpostInstanceId: stack.probe.instanceId, workspaceRoot: folder.root });
  await row("@, the first key", async () => assert((await find("e")).length));
  await row("@, a later key", async () => assert.equal((await find("entry-9999."))[0], "many/entry-9999.txt"));
  await inWorkbench("open it", async (page) => {
    await page.getByRole("treeitem", { name: "many" }).click();
    await page.getByRole("treeitem", { name: "entry-0.txt" }).waitFor();
  });
  return folder;
}

async function logFile(stack, scale, row) {
  const folder = stack.folder({});
  const megabyte = times(10_000, (n) => `${`2025-01-01T00:00:00Z INFO request ${n} served`.padEnd(99, ".")}\n`).join(
    "",
  );
  for (let count = 0; count < 100 * scale; count++) await appendFile(folder.path("app.log"), megabyte);
  await appendFile(folder.path("app.log"), "FATAL at last\n");
  folder.write("line.json", `${'{"a":1},'.repeat(1_250_000 * scale)}FATAL`);
  const [path, last] = ["app.log", 1_000_000 * scale + 1];
  const { tool, browser, conversation, inWorkbench } = await placeIn(stack, folder, row);
  await tool("read the start", "file_read", { path }, /request 0 /);
  await tool("read the end", "file_read", { path, offset: last }, /FATAL/);
  await row("browse the page before it", async () => assert((await browser.read(path, last - 5000, 5000)).text));
  await tool("search", "file_search", { path, pattern: "FATAL" }, /at last/);
  await tool("cat", "terminal_run", { command: "cat app.log" }, /at last/);
  await tool("read one line of 10 and 100 MB", "file_read", { path: "line.json" }, /line cut/);
  await tool("search in that line", "file_search", { path: "line.json", pattern: "FATAL" }, /FATAL/);
  await conversation.turn([{ text: `See \`app.log:${last}\`.` }]);
  await inWorkbench("preview the end", async (page) => {
    await page.locator(".markdown .file-link").click();
    await page.locator("[aria-current=location]").getByText("FATAL").waitFor();
  });
  return folder;
}

async function hugeEdits(stack, scale, row) {
  const source = (count, word) => times(count, (n) => `${`export const ${word}${n} = "`.padEnd(97, "x")}";\n`).join("");
  const folder = stack.repository({ "big.ts": source(10_000 * scale, "old"), "small.ts": source(700 * scale, "old") });
  const { tool, turn, conversation, inTui, inWorkbench } = await placeIn(stack, folder, row);
  const undo = (title) =>
    row(title, () => conversation.mutate("undoTurn")).then(() => assert.equal(folder.git("status", "-s"), ""));
  const patch = (old_string, new_string, more) => ({ path: "big.ts", old_string, new_string, ...more });
  await tool(
    "replace 10,000 and 100,000 matches",
    "file_patch",
    patch(" old", " new", { replace_all: true }),
    /0 matches/,
  );
  await inTui("open with its card", DONE.text);
  await inWorkbench("show its card", (page) => page.locator(".diff-row").first().waitFor());
  await undo("undo it");
  await tool("a passage that is not there", "file_patch", patch('export const old5 = "y";', ""), /not found/);
  await tool("replace the file by one line", "file_write", { path: "big.ts", content: "gone\n" }, /big\.ts/);
  await undo("undo that");
  await tool("rewrite 70 and 700 KB", "file_write", { path: "small.ts", content: source(700 * scale, "new") }, /small/);
  await undo("undo the rewrite");
  const edits = (count, make) =>
    times(count / 50, (step) => ({ tools: times(50, (n) => make(step * 50 + n).tools[0]) }));
  const create = (n) => call("file_write", { path: `made/${n}.ts`, content: `export const n = ${n};\n` });
  await row("create 100 and 1,000 files in a turn", () => turn(edits(100 * scale, create), /made/));
  await undo("undo them");
  const change = (n) => call("file_patch", { path: "small.ts", old_string: ` old${n} `, new_string: ` new${n} ` });
  await row("100 and 1,000 edits of the smaller file", () => turn(edits(100 * scale, change), /small/));
  await undo("undo those");
  return folder;
}

async function rules(stack, scale, row) {
  const rule = (n) => `---\ndescription: Rule ${n}\nglobs: src/part${n}/**/*.ts\n---\n${`Advice ${n}.\n`.repeat(40)}`;
  const files = Object.fromEntries(times(200 * scale, (n) => [`.cursor/rules/r${n}.mdc`, rule(n)]));
  const folder = stack.repository({ ...files, "src/part1/a.ts": "one\n" });
  await row("create a conversation", () => stack.converse(folder));
  const { tool, conversation } = await placeIn(stack, folder, row);
  await row("a turn without tools", () => conversation.turn([DONE]));
  await tool("the first read", "file_read", { path: "src/part1/a.ts" }, /one/);
  assert.match(JSON.stringify(stack.model.requests.findLast(({ script }) => script).body), /Advice 1\./);
  await tool("a later read", "file_read", { path: "src/part1/a.ts" }, /one/);
  return folder;
}

const GROUPS = {
  "3,000 and 30,000 files from node_modules": repository,
  "A folder of 10,000 and 100,000 entries": wideFolder,
  "A log of 100 MB and 1 GB": logFile,
  "A file of 1 and 10 MB": hugeEdits,
  "200 and 2,000 rules": rules,
};

async function endlessOutput(stack) {
  const conversation = await stack.converse(stack.folder({}));
  const from = await conversation.send([call("terminal_run", { command: "yes" })]);
  await conversation.event("ToolOutputStreamed", from);
  report("`yes` for 3 s: others held up", (await watched(stack, () => pause(3000))).heldUp, "ms");
  report("  the probe's memory", residentMiB(stack.probe.pid), "MiB");
  const stop = () => Promise.all([conversation.mutate("cancelTurn"), conversation.event("TurnEnded", from)]);
  report("  stop it", await timed(stop), "ms");
}

/** `attach` gives the stack its probe. */
export async function run(attach = async (stack) => ({ probe: await stack.startProbe() })) {
  const stack = await startStack({ probe: false, habitatEnv: { ANIMA_MODEL_CONTEXT: "100000000" } });
  try {
    Object.assign(stack, await attach(stack));
    const chromium = findProgram("chromium");
    stack.page = chromium && (await (await startBrowser(stack, chromium)).open());
    await endlessOutput(stack);
    for (const [title, group] of Object.entries(GROUPS)) {
      const rows = new Map();
      for (const scale of [1, 10]) {
        const row = async (name, work) => rows.set(name, [...(rows.get(name) ?? []), await watched(stack, work)]);
        await shell(stack.root, `rm -rf ${basename((await group(stack, scale, row)).root)}`);
      }
      reportCells(title, "ms", "× 10, ms", "held up");
      for (const [name, [small, large]] of rows)
        reportCells(`  ${name}`, ...[small.ms, large.ms, large.heldUp].map(figure));
      report("  the probe's memory afterwards", residentMiB(stack.probe.pid), "MiB");
    }
  } finally {
    await stack.close();
  }
}
