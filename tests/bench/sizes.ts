// ANIMA_BENCH_SCALE=0.1 runs it at a tenth of the size.
import { CONVERSATIONS, MESSAGES } from "../../client/api/operations.ts";
import { openHomeStorage } from "../../habitat-api/config.ts";
import { openReadModels } from "../../projections/read-models.ts";
import { startStack } from "../support/stack.ts";
import { conversation, HAN, idOf, WORDS, writeConversations } from "./generated-log.ts";
import { figure, medianTime, report, residentMiB, storedBytes, timed } from "./measure.ts";

const SCALE = Number(process.env.ANIMA_BENCH_SCALE ?? 1);
const [EVENTS, COUNT, LONG_MESSAGES] = [1_000_000, 2000, 10_000].map((size) => Math.round(size * SCALE));

function fill(log) {
  const longTurns = LONG_MESSAGES / 8;
  const turnsEach = (EVENTS - 3 * COUNT - 40 * longTurns) / 40 / (COUNT - 1);
  return writeConversations(log, COUNT, (index) => {
    const turns = index === 0 ? longTurns : Math.ceil(index * turnsEach) - Math.ceil((index - 1) * turnsEach);
    return [idOf(index), conversation(index, turns)];
  });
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
      let length = 0;
      const first = await timed(async () => ({ length } = rows(await stack.gql(text, variables))));
      if (length === 0) throw new Error(`"${name}" found nothing.`);
      const usual = await medianTime(21, () => stack.gql(text, variables));
      report(`${name} (${length})`, usual, `ms; the first time ${figure(first)}`);
    };
    await query("list", CONVERSATIONS);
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
