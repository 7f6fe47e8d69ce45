// Conversations of made-up words, written straight into a log. They are the same on every run.
import { createHash } from "node:crypto";
import { sourcePath } from "./measure.ts";

let seed = 1;
function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}
const sha = (text) => createHash("sha256").update(String(text)).digest("hex");
export const idOf = (text) => Buffer.from(sha(text), "hex").toString("base64url").slice(0, 21);
/** Zipf's law: a few words are everywhere, and most are rare. */
const ranked = (list) => list[Math.floor(list.length ** random()) - 1];
const spell = (length) => Array.from({ length }, () => "etaoinshrdlcumwfgypb"[Math.floor(random() * 20)]).join("");
export const WORDS = Array.from({ length: 30_000 }, (_, rank) =>
  spell(2 + Math.floor(Math.log10(rank + 1) + random() * 4)),
);
export const HAN = Array.from({ length: 3000 }, (_, rank) => String.fromCodePoint(0x4e00 + rank * 5));
export const english = (words) => `${Array.from({ length: words }, () => ranked(WORDS)).join(" ")}. `;
const chinese = (words) => `${Array.from({ length: Math.ceil(words * 1.5) }, () => ranked(HAN)).join("")}。`;
const OUTPUTS = Array.from({ length: 500 }, () => english(20 + Math.floor(random() * 200)));
const output = () => OUTPUTS[Math.floor(random() * OUTPUTS.length)];
const usage = { input: 24_310, output: 212, cacheRead: 22_900, cacheWrite: 0, cost: 0.0143 };

/** A question, then a read, an edit and a command, then a streamed answer: 8 messages in 40 events. Or 2 in 6. */
export function turn(prose, brief = false) {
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
  if (brief) {
    answer(1, []);
    add("TurnEnded", { turnId, outcome: "completed", usage });
    return events;
  }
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

export function* conversation(index, turns, brief = false) {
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
  for (let count = 0; count < turns; count++) yield turn(prose, brief);
}

/** `batchesOf(index)` gives `[id, batches of events]`. `atOnce` conversations take turns in the log. Counts the events. */
export async function writeConversations(log, count, batchesOf, atOnce = 8) {
  let [next, written] = [0, 0];
  const writer = async () => {
    while (next < count) {
      const [id, batches] = batchesOf(next++);
      let head = await log.head(`conversation-${id}`);
      for (const events of batches) {
        const dated = events.map((event) => ({ ...event, at: new Date(1.76e12 + written++ * 1000).toISOString() }));
        head = (await log.append(`conversation-${id}`, head, dated)).at(-1);
      }
    }
  };
  await Promise.all(Array.from({ length: atOnce }, writer));
  return written;
}
