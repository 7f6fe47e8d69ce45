import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as api from "../../client/api/operations.ts";
import { openHomeStorage } from "../../habitat-api/config.ts";
import { call } from "../support/scripted-model.ts";
import { KEYS } from "../support/terminal.ts";
import { watchEvents } from "../support/watch.ts";
import { english, turn, writeConversations } from "./generated-log.ts";
import { check, compareSizes } from "./history-table.ts";
import { median, overheads, residentMiB } from "./measure.ts";

/** About what fills a model's context. */
const TURNS_PER_COMPACTION = 50;

function* batches(turns) {
  const usage = { input: 90_000, output: 800, cacheRead: 0, cacheWrite: 0, cost: 0.3 };
  for (let done = 0; done < turns; done += TURNS_PER_COMPACTION) {
    const compacted = { type: "Compacted", data: { summary: english(600), usage, contextUsed: 2000 }, actor: "agent" };
    yield [compacted, ...Array.from({ length: TURNS_PER_COMPACTION }, () => turn(english)).flat()];
  }
}

export async function measure(stack, turns, { note, time, timeBesideOthers, anima, terminal, inBrowser }) {
  const input = { mode: "AUTO", workspaceRoot: stack.repository({ "a.txt": "a\n" }).root };
  const { id } = (await stack.gql(api.CREATE_CONVERSATION, { input })).createConversation;
  const mutate = async (name, args = "", fields = "{ id headPos }") =>
    (await stack.gql(`mutation { ${name}(conversationId: "${id}" ${args}) ${fields} }`))[name];
  await mutate("renameConversation", 'title: "Long"');
  await stack.habitat.stop();
  const storage = await openHomeStorage(stack.home());
  await writeConversations(storage.log, 1, () => [id, batches(turns)]);
  const { pos: headPos } = await storage.log.head(`conversation-${id}`);
  await storage.close();
  await time("anima rebuild", () => anima(["rebuild"], "Rebuilt"));
  await stack.startHabitat();
  await stack.probe.stop();
  await stack.startProbe();

  const watching = new AbortController();
  const watched = watchEvents(stack.connection, id, watching.signal, headPos);
  stack.onClose(() => watching.abort());
  const reads = Array.from({ length: 30 }, (_, line) => call("file_read", { path: "a.txt", limit: line + 1 }));
  const text = stack.script([...reads, { text: "Last words." }]);
  await timeBesideOthers("first message after a restart", async () => {
    await stack.gql(api.SEND_MESSAGE, { conversationId: id, text, requestId: "first" });
    await stack.model.request(({ script }) => script);
  });
  const ended = await watched.event("TurnEnded");
  check(ended.data.outcome === "completed", JSON.stringify(ended.data));
  note("each step", median(overheads(stack.model.requests.filter(({ script }) => script))));
  note("Habitat with it loaded, in MiB", residentMiB(stack.habitat.pid));
  const { pos } = watched.events.findLast(({ type }) => type === "ModelRequested");
  await timeBesideOthers("modelRequest", async () => {
    const { modelRequest } = await stack.gql(`{ modelRequest(conversationId: "${id}", pos: ${pos}) }`);
    check(modelRequest.messages.length > 60, "the request");
  });

  let tui = terminal(["coding", "--resume", id]);
  await time("TUI, open", () => tui.shows("Last words."));
  await tui.close();
  tui = terminal(["replay", id]);
  await time("anima-client replay, start", () => tui.shows("playing"));
  await time("anima-client replay, to the end", () => tui.shows("Last words.", "G"));
  await time("anima-client replay, a turn back", () => tui.shows("Back to event", KEYS.up));
  await tui.close();
  await inBrowser(async (open) => {
    let page;
    const last = (state) => page.getByRole("main").getByText("Last words.").waitFor({ state });
    await time("workbench, load and open", async () => {
      page = await open(`/c/${id}`);
      await last("visible");
    });
    const slider = page.getByRole("slider", { name: "Position" });
    await time("workbench, timeline", async () => {
      await page.getByRole("button", { name: "Timeline" }).click();
      await slider.waitFor();
    });
    await time("workbench, seek", () => slider.fill(String(headPos >> 1)).then(() => last("detached")));
  });

  await time("anima replay", () => anima(["replay", id], "Last words."));
  await time("anima export, Markdown", () => anima(["export", id, "--format", "markdown"], "Last words."));
  const file = join(stack.root, "export.jsonl");
  await time("anima export", async () => writeFileSync(file, await anima(["export", id], '"end":true')));
  await time("anima import", () => anima(["import", file], "Imported", { machine: "other" }));
  const sent = watched.events.find(({ type }) => type === "MessageSent");
  await mutate("renameConversation", 'title: "Loaded again"');
  await time("rewind a turn", () => mutate("rewindConversation", `pos: ${sent.pos}`));
  await time("compact", () => mutate("compactConversation").then(() => watched.event("Compacted")));
  await timeBesideOthers("fork", async () =>
    check((await mutate("forkConversation", `pos: ${headPos}`)).headPos > headPos, "the fork"),
  );
  watching.abort();
  await timeBesideOthers("delete", async () => check(await mutate("deleteConversation", "", ""), "the deletion"));
}

export const run = () => compareSizes("turns of 40 events", [1000, 10_000], measure);
