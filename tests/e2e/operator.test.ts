import { createHash } from "node:crypto";
import { chmodSync, copyFileSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { seal } from "../../events/hash-chain.ts";
import { call, gate } from "../support/scripted-model.ts";
import { notOnSqlite, startStack } from "../support/stack.ts";

const BIG = "a line that is kept in a blob\n".repeat(200);
let stack, repository, conversation, stream, exported, snapshot;
let serial = 0;

const anima = (args, machine = "habitat", env = {}) => stack.run("anima", args, { machine, env });
const linesOf = (text) => text.trimEnd().split("\n");
const database = (machine) => join(stack.home(machine), "anima.db");

function saved(content) {
  const path = join(stack.root, `file${++serial}`);
  writeFileSync(path, content);
  return path;
}

function inDatabase(machine, work) {
  const db = new Database(database(machine));
  try {
    return work(db);
  } finally {
    db.close();
  }
}

/** A new machine with the backup restored, as the manual says, and then changed by `sql`. */
function restored(sql = "") {
  const machine = `restored${++serial}`;
  mkdirSync(stack.home(machine), { recursive: true });
  copyFileSync(snapshot, database(machine));
  inDatabase(machine, (db) => db.exec(sql.replaceAll("$ours", `stream = '${stream}'`)));
  return machine;
}

async function serveOn(machine) {
  const running = stack.start("anima", ["serve", "--port", "0"], { machine, env: stack.modelEnv });
  const [, url] = await running.printed(/listening on (\S+)/);
  const query = async (query, token = stack.token) => {
    const headers = { "content-type": "application/json", authorization: `Bearer ${token}` };
    const response = await fetch(`${url}/graphql`, { method: "POST", headers, body: JSON.stringify({ query }) });
    return (await response.json()).data;
  };
  return { running, query };
}

beforeAll(async () => {
  stack = await startStack();
  repository = stack.repository({ "a.txt": "one\n" });
  conversation = await stack.converse(repository);
  stream = `conversation-${conversation.id}`;
  await conversation.turn([
    {
      text: "Writing \x1b]0;title\x07it \x9b2J中文\u2028",
      chunks: 9,
      ...call("file_write", { path: "b.txt", content: BIG }),
    },
    call("terminal_run", { command: "echo ran >> count; echo finished" }),
    { text: "All done.", usage: { prompt_tokens: 1200, completion_tokens: 34 } },
  ]);
  await conversation.until(({ type, data }) => type === "TitleSet" && data.title === "Scripted title");
  await conversation.get("id");
  exported = (await anima(["export", conversation.id])).stdout;
  snapshot = join(stack.root, "backups", "anima.db");
  expect(await anima(["backup", snapshot])).toMatchObject({ code: 0 });
});
afterAll(() => stack?.close());

describe("replay", () => {
  it("prints each step's timing, tokens and cost, free of escapes, and causes nothing", async () => {
    const requests = stack.model.requests.length;
    const { stdout } = await anima(["replay", conversation.id]);
    expect(stdout).toContain("Writing it 中文");
    expect(stdout).toMatch(/✓ terminal_run echo ran.* · [\d.]+ m?s\n {4}finished/);
    expect(stdout).toMatch(/All done\.\n── step 3 · openai-compatible\/scripted · .*first token.* 1\.2k in, 34 out, /);
    expect(stdout).toContain("── turn completed");
    expect((await anima(["replay", conversation.id, "--speed", "50"])).stdout).toBe(stdout);
    expect(repository.read("count")).toBe("ran\n");
    expect(stack.model.requests).toHaveLength(requests);
  });

  it("gives the events up to a position as JSON", async () => {
    const { pos } = await conversation.event("ModelResponded");
    const { stdout } = await anima(["replay", conversation.id, "--json", "--to", String(pos)]);
    expect(linesOf(stdout).map((line) => JSON.parse(line))).toMatchObject(conversation.events.slice(0, pos));
    expect(stdout).not.toContain("\x9b");
  });

  it("refuses an unknown id and senseless flags", async () => {
    expect(await anima(["replay", "0012"])).toMatchObject({ code: 1, stderr: 'There is no conversation "0012".\n' });
    expect(await anima(["replay", "x", "--speed", "0"])).toMatchObject({ code: 2 });
    expect(await anima(["replay", "x", "--to", "1.5"])).toMatchObject({ code: 2 });
  });
});

describe("verify", () => {
  it("accepts a serving Habitat with a fork and a deleted conversation", async () => {
    const fork = await conversation.mutate("forkConversation", "pos: 6");
    await stack.conversation(fork.id).mutate("forkConversation", "pos: 6");
    await stack.gql(`mutation { deleteConversation(conversationId: "${fork.id}") }`);
    expect(await anima(["verify"])).toMatchObject({ code: 0, stdout: expect.stringContaining("all are intact") });
    expect((await anima(["export", fork.id])).stderr).toContain("was deleted");
  });

  // These damage a copy of the SQLite file, read models included.
  it.skipIf(notOnSqlite()).each([
    ["a gap", "delete from events where $ours and pos in (3, 5)", /^Event 3 of \S+ is missing/],
    ["altered data", `update events set data = '{"text":"x"}' where $ours and pos > 3`, /^Event 4 of \S+ was altered/],
    ["an altered actor", "update events set actor = 'x' where $ours and pos = 2", /^Event 2 of \S+ was altered/],
    ["an altered time", "update events set at = at + 1 where $ours and pos = 1", /^Event 1 of \S+ was altered/],
    ["an unreadable row", "update events set data = '{' where $ours and pos = 5", /^Event 5 of \S+ is damaged/],
    ["a cut-off tail", "delete from events where $ours and pos > 6", /^Event 7 of \S+ is missing: .*cut off/],
    ["a lost stream", "delete from events where $ours", /^Event 1 of \S+ is missing/],
    ["a lost blob", "delete from blobs", /^Event \d+ of \S+ refers to blob \w+, which is missing/],
    ["an altered blob", "update blobs set bytes = x'00'", /^Event \d+ of \S+ refers to blob \w+, which was altered/],
  ])("names %s", async (_, sql, message) => {
    expect(await anima(["verify"], restored(sql))).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  });
});

describe("export and import", () => {
  it("move a conversation verbatim into a serving Habitat, from a file with a BOM and CRLF", async () => {
    const { running, query } = await serveOn("other");
    const token = (await anima(["token", "create", "--role", "viewer"], "other")).stdout.trim();
    const file = saved(`\ufeff${exported.replaceAll("\n", "\r\n")}\r\n`);
    expect(await anima(["import", file], "other")).toMatchObject({ code: 0 });
    const id = `"${conversation.id}"`;
    expect(
      await query(`{ conversation(id: ${id}) { title } exportConversation(conversationId: ${id}) }`, token),
    ).toEqual({ conversation: { title: "Scripted title" }, exportConversation: exported });
    expect(exported).toContain(Buffer.from(BIG).toString("base64"));
    expect(await anima(["import", file], "other")).toMatchObject({ code: 1, stderr: expect.stringMatching(/already/) });
    await running.stop();
  });

  const withChecksum = (lines) => {
    const sha256 = createHash("sha256").update(lines.map((line) => `${line}\n`).join(""));
    return [...lines, JSON.stringify({ end: true, sha256: sha256.digest("hex") })];
  };
  const withEvent = (lines, event) => {
    const [sealed] = seal(stream, JSON.parse(lines.at(-2)), [{ ...event, actor: "x", at: new Date().toISOString() }]);
    return withChecksum([...lines.slice(0, -1), JSON.stringify(sealed.event)]);
  };
  it.each([
    ["altered", (lines) => lines.map((line) => line.replace("All done", "All gone")), /Event \d+ .* was altered/],
    ["truncated", (lines) => lines.slice(0, -1), /cut short/],
    ["cut in a line", (lines) => [...lines.slice(0, 3), lines[3].slice(0, 20)], /Line 4 was altered or cut short/],
    ["without its last event", (lines) => lines.toSpliced(-2, 1), /checksum/],
    ["reordered", ([a, b, c, d, ...rest]) => [a, b, d, c, ...rest], /Event 2 .* out of order/],
    ["extended", (lines) => [...lines, lines[1]], /after the end/],
    ["without its blob", (lines) => withChecksum(lines.filter((line) => !/^{"(blob|end)/.test(line))), /is missing/],
    ["malformed", (lines) => withEvent(lines, { type: "ModelResponded", data: {} }), /not a valid ModelResponded/],
    ["mistyped", (lines) => withEvent(lines, { type: "SettingsChanged", data: { platform: null } }), /not a valid/],
    ["without a mode", (lines) => withEvent(lines, { type: "SettingsChanged", data: { mode: null } }), /not a valid/],
    ["of effort 1", (lines) => withEvent(lines, { type: "SettingsChanged", data: { effort: 1 } }), /not a valid/],
    ["empty", () => [], /not a file from "anima export"/],
  ])("refuse a file that is %s, and store nothing", async (_, change, message) => {
    const refused = await anima(["import", saved(change(linesOf(exported)).join("\n"))], "untouched");
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
    expect(existsSync(stack.home("untouched"))).toBe(false);
  });

  it("close an open turn as cancelled", async () => {
    const busy = await stack.converse(repository);
    const { hold, open } = gate();
    await busy.send([{ text: "Half", hold }]);
    await busy.event("TextStreamed");
    const file = saved((await anima(["export", busy.id])).stdout);
    open();
    await busy.event("TurnEnded");
    expect((await anima(["import", file], "third")).stdout).toContain("closed as cancelled");
    const last = JSON.parse(linesOf((await anima(["replay", busy.id, "--json"], "third")).stdout).at(-1));
    expect(last).toMatchObject({ type: "TurnEnded", actor: "import", data: { outcome: "cancelled" } });
    expect(await anima(["verify"], "third")).toMatchObject({ code: 0 });
  });

  it("do not pass a damaged conversation for a copy", async () => {
    const refused = await anima(["export", conversation.id], restored("delete from blobs"));
    expect(refused).toMatchObject({ code: 1, stdout: expect.not.stringContaining('"end":true') });
  });

  it("write the same Markdown from the command and the API", async () => {
    const { stdout } = await anima(["export", conversation.id, "--format", "markdown"]);
    expect(stdout).toMatch(/^# Scripted title\n.*## User.*### terminal.*finished.*## Assistant\n\nAll done\./s);
    const query = `{ exportConversation(conversationId: "${conversation.id}", format: MARKDOWN) }`;
    expect((await stack.gql(query)).exportConversation).toBe(stdout);
    await expect(stack.gql(query, {}, stack.outpostToken)).rejects.toMatchObject({ code: "FORBIDDEN" });
  });
});

describe("backup and rebuild", () => {
  it("keep the copy private, and never overwrite", async () => {
    expect(statSync(snapshot).mode & 0o777).toBe(0o600);
    const path = saved("precious");
    expect(await anima(["backup", path])).toMatchObject({ code: 1, stderr: expect.stringMatching(/already exists/) });
    expect(readFileSync(path, "utf8")).toBe("precious");
  });

  it.skipIf(notOnSqlite())("give back the same messages, tokens, settings and blobs", async () => {
    const machine = restored("delete from view_conversations");
    const facts = () =>
      inDatabase(machine, (db) => ["tokens", "settings", "blobs"].map((t) => db.prepare(`select * from ${t}`).all()));
    const before = facts();
    expect(await anima(["rebuild"], machine)).toMatchObject({ code: 0, stderr: expect.stringMatching(/so far/) });
    expect(facts()).toEqual(before);
    const { running, query } = await serveOn(machine);
    const page = `{ messages(conversationId: "${conversation.id}") { headPos items { item } } }`;
    expect(await query(page)).toEqual(await stack.gql(page));
    await running.stop();
  });

  it("refuse a rebuild while a Habitat is serving", async () => {
    expect(await anima(["rebuild"])).toMatchObject({ code: 1, stderr: expect.stringMatching(/serving.*Stop it/) });
  });
});

describe("doctor", () => {
  it("passes a working stack after one request", async () => {
    const requests = stack.model.requests.length;
    const { code, stdout } = await anima(["doctor"], "habitat", stack.modelEnv);
    expect(stdout).toMatch(/^ok +model .*\nok +storage .*\nok +outposts .*attached/);
    expect([code, stack.model.requests.length]).toEqual([0, requests + 1]);
  });

  it("says what to do about no model, an open database and no outpost", async () => {
    const { running } = await serveOn("lonely");
    chmodSync(database("lonely"), 0o644);
    const { code, stdout } = await anima(["doctor"], "lonely");
    expect(stdout).toMatch(/FAIL +model .*ANIMA_MODEL.*FAIL +storage .*chmod 600.*FAIL +outposts .*anima-probe/s);
    expect(code).toBe(1);
    await running.stop();
  });

  it("reports a model that refuses", async () => {
    const { aside } = stack.model;
    stack.model.aside = () => ({ status: 401 });
    const checked = await anima(["doctor"], "habitat", stack.modelEnv);
    stack.model.aside = aside;
    expect(checked).toMatchObject({ code: 1, stdout: expect.stringMatching(/^FAIL +model .*key/s) });
  });
});

it.each(["replay x", "verify", "export x", "rebuild", "backup copy", "doctor"])(
  "%s creates nothing in a mistyped home",
  async (command) => {
    const { code, stdout, stderr } = await anima(command.split(" "), "mistyped");
    expect(stdout + stderr).toContain("Check ANIMA_HOME");
    expect([code, existsSync(stack.home("mistyped"))]).toEqual([1, false]);
  },
);
