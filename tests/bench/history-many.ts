import { join } from "node:path";
import * as api from "../../client/api/operations.ts";
import { openHomeStorage } from "../../habitat-api/config.ts";
import { startEditor } from "../acp/editor.ts";
import { conversation, idOf, writeConversations } from "./generated-log.ts";
import { check, compareSizes } from "./history-table.ts";
import { medianTime, residentMiB } from "./measure.ts";

export async function measure(stack, count, { note, time, timeBesideOthers, anima, client, terminal, inBrowser }) {
  const workspace = stack.repository({ "a.txt": "a\n" });
  const mine = await stack.converse(workspace);
  await mine.mutate("renameConversation", 'title: "My own"');
  await mine.turn([{ text: "Last words." }]);
  await stack.habitat.stop();
  const storage = await openHomeStorage(stack.home());
  await writeConversations(storage.log, count - 1, (at) => [idOf(at), [[...conversation(at, 1, true)].flat()]], 200);
  await storage.close();
  await time("anima rebuild", () => anima(["rebuild"], "Rebuilt"));
  await time("Habitat ready", () => stack.startHabitat());

  const list = async () => check((await stack.gql(api.CONVERSATIONS)).conversations.length === count, "the list");
  await timeBesideOthers("first list of all", list);
  note("list of all", await medianTime(5, list));
  const search = async (words) =>
    check((await stack.gql(api.SEARCH, { search: words, archived: false })).conversations.length > 0, words);
  note("search, a rare word", await medianTime(5, () => search("Last words")));
  note("search, one letter", await medianTime(5, () => search("e")));
  note("audit", await medianTime(5, () => stack.gql("{ audit(limit: 100) { entries { at conversation { id } } } }")));
  const changes = await stack.subscribe(api.CONVERSATION_CHANGED, {}, stack.connect());
  await time("a rename reaches a subscriber", async () => {
    await stack.gql(api.RENAME, { conversationId: idOf(1), title: "Renamed" });
    await changes.until(({ title }) => title === "Renamed");
  });

  await time("anima-client list", () => client(["list"], mine.id));
  const here = ["coding", "--workspace", workspace.root];
  await time("--continue --prompt", () =>
    client([...here, "--continue", "--prompt", stack.script([{ text: "Went on." }])], "Went on."),
  );
  let tui = terminal(here);
  await time("TUI start", () => tui.shows("┃"));
  await tui.close();
  tui = terminal(["coding", "--resume"]);
  await time("TUI start with the picker", () => tui.shows("My own"));
  await time("TUI picker, typing a word", () => tui.shows("Renamed", "renamed"));
  await tui.close();
  const editor = await startEditor(stack);
  await time("ACP session/list", async () => {
    const { sessions } = await editor.agent.request("session/list", { cwd: workspace.root });
    check(sessions.length === 1, "the sessions");
  });
  await editor.leave();

  await inBrowser(async (open) => {
    let page;
    const row = (title) => page.locator(".agent-row", { hasText: title }).waitFor();
    await time("workbench, first load", async () => {
      page = await open("/");
      await row("My own");
    });
    await page.getByRole("button", { name: "Search for older ones" }).waitFor();
    const rename = (index) =>
      mine.mutate("renameConversation", `title: "Title ${index}"`).then(() => row(`Title ${index}`));
    note("workbench, a change reaches the sidebar", await medianTime(7, rename));
    await time("workbench, palette search", async () => {
      await page.keyboard.press("Control+k");
      await page.getByRole("dialog").getByRole("combobox").fill("Renamed");
      await page.getByRole("option", { name: "Renamed" }).waitFor();
    });
  });

  await timeBesideOthers("delete one", () => stack.gql(api.DELETE, { conversationId: idOf(2) }));
  note("Habitat afterwards, in MiB", residentMiB(stack.habitat.pid));
  await time("anima doctor", () => anima(["doctor"], "is sound", { env: stack.modelEnv }));
  await time("anima verify", () => anima(["verify"], "all are intact"));
  await time("anima backup", () => anima(["backup", join(stack.root, "backup.db")], "Backed up"));
}

export const run = () => compareSizes("conversations", [5000, 50_000], measure);
