// ANIMA_BENCH_SCALE=0.1 runs it at a tenth of the size.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { CONVERSATIONS, MESSAGES } from "../../client/api/operations.ts";
import { openHomeStorage } from "../../habitat-api/config.ts";
import { openReadModels } from "../../projections/read-models.ts";
import { setup } from "../support/build.ts";
import { startStack } from "../support/stack.ts";
import { medianTime, report, residentMiB, sourcePath, storedBytes, timed } from "./measure.ts";

const SCALE = Number(process.env.ANIMA_BENCH_SCALE ?? 1);
const [EVENTS, COUNT, LONG_MESSAGES] = [1_000_000, 2000, 10_000].map((size) => Math.round(size * SCALE));
/** This many conversations take turns in the log. */
const AT_ONCE = 8;

let seed = 1;
function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}
const sha = (text) => createHash("sha256").update(String(text)).digest("hex");
const idOf = (text) => Buffer.from(sha(text), "hex").toString("base64url").slice(0, 21);
/** Zipf's law: a few words are everywhere, and most are rare. */
const ranked = (list) => list[Math.floor(list.length ** random()) - 1];
const spell = (length) => Array.from({ length }, () => "etaoinshrdlcumwfgypb"[Math.floor(random() * 20)]).join("");
const WORDS = Array.from({ length: 30_000 }, (_, rank) => spell(2 + Math.floor(Math.log10(rank + 1) + random() * 4)));
const HAN = Array.from({ length: 3000 }, (_, rank) => String.fromCodePoint(0x4e00 + rank * 5));
const english = (words) => `${Array.from({ length: words }, () => ranked(WORDS)).join(" ")}. `;
const chinese = (words) => `${Array.from({ length: Math.ceil(words * 1.5) }, () => ranked(HAN)).join("")}。`;
const OUTPUTS = Array.from({ length: 500 }, () => english(20 + Math.floor(random() * 200)));
const output = () => OUTPUTS[Math.floor(random() * OUTPUTS.length)];
const usage = { input: 24_310, output: 212, cacheRead: 22_900, cacheWrite: 0, cost: 0.0143 };

/** A question, then a read, an edit and a command, then a streamed answer: 8 messages in 40 events. */
function turn(prose) {
  const turnId = idOf(random());
  const path = sourcePath(Math.floor(random() * 3000));
  const events = [];
  const add = (type, data, actor = "agent") => events.push({ type, data, actor });
  const answer = (chunks, calls) => {
    add("ModelRequested", { model: "anthropic/claude-sonnet-4-5", bodyHash: sha(random()) });
    const texts = Array.from({ length: chunks }, () => prose(7));
    for (const text of texts) add("TextStreamed", { text });
    const parts = [{ type: "text", length: texts.join("").length }, ...calls];
    add("ModelResponded", { finish: calls.length ? "tool-calls" : "stop", usage, parts });
  };
  const step = (name, args, result, allowedBy) => {
    const callId = `toolu_${idOf(random())}`;
    const outpost = `outpost:${idOf("outpost")}`;
    answer(2, [{ type: "call" }]);
    add("ToolCallRequested", { callId, name, args });
    if (allowedBy) add("ToolCallDispatched", { callId, bootId: turnId, allowedBy });
    if ("exitCode" in result) add("ToolOutputStreamed", { callId, text: result.output }, outpost);
    add("ToolCallCompleted", { callId, ok: true, ...result }, outpost);
  };
  add("MessageSent", { requestId: idOf(random()), text: prose(25) }, "operator");
  add("TurnStarted", { turnId }, "operator");
  step("file_read", { path }, { output: output() });
  const [old_string, new_string] = [english(8), english(10)];
  const [removed, inserted] = [old_string, new_string].map((text) => ({ base64: btoa(text) }));
  const diff = `@@ -1 +1 @@\n-${old_string}\n+${new_string}\n`;
  const edit = { kind: "content", path, before: sha(1), after: sha(2), at: 90, removed, inserted, diff };
  const edited = { output: `Edited ${path}.`, edits: [{ ...edit, additions: 1, deletions: 1 }] };
  step("file_patch", { path, old_string, new_string }, edited, "edit");
  step("terminal_run", { command: `npx vitest run ${path}` }, { output: output(), exitCode: 0 }, "mode:auto");
  answer(14, []);
  add("TurnEnded", { turnId, outcome: "completed", usage });
  return events;
}

function* conversation(index, turns) {
  const prose = index % 10 === 9 ? chinese : english;
  const root = `/home/dev/project${index % 40}`;
  const workspace = { root, hostname: `machine${index % 4}`, os: "linux", shell: "bash", isGitRepository: true };
  const settings = { platform: "coding", mode: "auto", model: null, effort: null };
  const target = { provider: "anthropic", model: "claude-sonnet-4-5" };
  yield [
    { type: "ConversationCreated", data: { ...settings, outpostInstanceId: idOf(`outpost${index % 4}`), workspace } },
    { type: "TitleSet", data: { title: prose(6) } },
    { type: "ModelSelected", data: target },
  ].map((event) => ({ ...event, actor: "operator" }));
  for (let count = 0; count < turns; count++) yield turn(prose);
}

async function fill(log) {
  const longTurns = LONG_MESSAGES / 8;
  const turnsEach = (EVENTS - 3 * COUNT - 40 * longTurns) / 40 / (COUNT - 1);
  let [next, written] = [0, 0];
  const writer = async () => {
    while (next < COUNT) {
      const index = next++;
      const turns = index === 0 ? longTurns : Math.ceil(index * turnsEach) - Math.ceil((index - 1) * turnsEach);
      let head = await log.head(`conversation-${idOf(index)}`);
      for (const events of conversation(index, turns)) {
        const dated = events.map((event) => ({ ...event, at: new Date(1.76e12 + written++ * 1000).toISOString() }));
        head = (await log.append(`conversation-${idOf(index)}`, head, dated)).at(-1);
      }
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, writer));
  return written;
}

async function measureStorage(home) {
  const storage = await openHomeStorage(home);
  const { db, log } = storage;
  const bytesOf = async (tables) =>
    (await db("dbstat").where({ aggregate: 1 }).whereLike("name", `${tables}%`).sum({ bytes: "pgsize" }))[0].bytes;
  const events = await fill(log);
  const [{ content }] = await db.raw("select sum(octet_length(data)) as content from events");
  report(`log of ${events.toLocaleString("en")} events, content`, content / events, "bytes/event");
  report("log, beyond its content", ((await bytesOf("events")) - content) / events, "bytes/event");
  const { follower } = await openReadModels(storage);
  report("rebuild", (1000 * events) / (await timed(() => follower.reset().then(() => follower.catchUp()))), "events/s");
  report("search index", (await bytesOf("view_search")) / 1e6, "MB");
  await storage.close();
  report("everything stored", storedBytes(home) / 1e6, "MB");
}

export async function run() {
  const stack = await startStack({ probe: false });
  try {
    await stack.habitat.stop();
    await measureStorage(stack.home());
    const restart = () => stack.habitat.stop("SIGKILL").then(() => stack.startHabitat());
    report("Habitat ready", await medianTime(5, restart), "ms");
    const query = async (name, text, variables) => {
      const rows = (data) => data.conversations ?? data.messages?.items ?? data.audit.entries;
      const { length } = rows(await stack.gql(text, variables));
      if (length === 0) throw new Error(`"${name}" found nothing.`);
      report(`${name} (${length})`, await medianTime(21, () => stack.gql(text, variables)), "ms");
    };
    for (let r = 0; r < 5; r++) {
      const t = [];
      const c = process.cpuUsage();
      const st = () =>
        readFileSync(`/proc/${stack.habitat.pid}/stat`, "utf8")
          .split(" ")
          .slice(13, 15)
          .reduce((a, b) => a + +b, 0);
      const h = st();
      for (let i = 0; i < 21; i++) t.push(Math.round(await timed(() => stack.gql(CONVERSATIONS))));
      const u = process.cpuUsage(c);
      console.log(
        t.join(" "),
        "| client cpu",
        ((u.user + u.system) / 21000).toFixed(1),
        "server cpu",
        (((st() - h) * 10) / 21).toFixed(1),
        readFileSync("/proc/loadavg", "utf8").trim(),
      );
    }
    await query(`last page of ${LONG_MESSAGES} messages`, MESSAGES, { conversationId: idOf(0), limit: 50 });

    const SEARCH = "query ($search: String) { conversations(search: $search, limit: 50) { id title snippet } }";
    await query("search, a rare word", SEARCH, { search: WORDS[20_000] });
    await query("search, two common words", SEARCH, { search: `${WORDS[50]} ${WORDS[80]}` });
    await query("search, one letter", SEARCH, { search: "e" });
    await query("search, two Chinese characters", SEARCH, { search: HAN[1] + HAN[2] });

    const fields = "entries { at subject outcome allowedBy hostname files { path } conversation { id } }";
    const audit = (name, filter) => query(`audit, ${name}`, `{ audit(limit: 100 ${filter}) { ${fields} } }`);
    await audit("latest", "");
    await audit("one outpost's commands", `kind: COMMAND outpostInstanceId: "${idOf("outpost1")}"`);
    await audit("the long conversation", `conversationId: "${idOf(0)}"`);
    report("Habitat afterwards", residentMiB(stack.habitat.pid), "MiB");
    const erase = () => stack.gql(`mutation { deleteConversation(conversationId: "${idOf(0)}") }`);
    report("delete the long conversation", await timed(erase), "ms");
  } finally {
    await stack.close();
  }
}

const rm = await setup();
try {
  await run();
} finally {
  await rm();
}
