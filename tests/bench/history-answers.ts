import { english } from "./generated-log.ts";
import { check, compareSizes } from "./history-table.ts";
import { medianTime, sourceFiles, sourcePath } from "./measure.ts";

function filled(bytes, piece) {
  let text = "";
  for (let index = 0; text.length < bytes; index++) text += piece(index);
  return text;
}
const section = (index) =>
  `## Part ${index}\n\n${english(40)}**${english(3).trim()}** \`${sourcePath(index)}\`\n\n- ${english(9)}\n- ${english(9)}\n\n`;
const statement = (index) => `export const value${index} = compute(${index}, "${english(4)}");\n`;
const ANSWERS = {
  Markdown: (bytes) => filled(bytes, section),
  code: (bytes) => `\`\`\`ts\n${filled(bytes, statement)}\`\`\`\n\n`,
};

export async function measure(stack, kilobytes, { note, time, terminal, inBrowser }) {
  const calls = kilobytes / 5;
  const workspace = stack.repository(sourceFiles(calls));
  const tools = Array.from({ length: calls }, (_, index) => ({ name: "file_read", args: { path: sourcePath(index) } }));
  const usage = { prompt_tokens: 1000, completion_tokens: 1000 };
  const scripts = {
    "a step of 20 or 200 calls": [
      { tools, usage },
      { text: "Last words.", usage },
    ],
  };
  // The model itself takes two seconds for a megabyte.
  for (const [kind, answer] of Object.entries(ANSWERS))
    scripts[kind] = [{ text: `${answer(kilobytes * 1000)}Last words.`, chunks: kilobytes, delayMs: 2, usage }];
  const each = async (where, open) => {
    for (const [kind, steps] of Object.entries(scripts)) {
      const conversation = await stack.converse(workspace);
      await conversation.turn([{ text: "Ready." }]);
      const view = await open(conversation.id);
      await view.shows("Ready.");
      await time(`${where}, ${kind}`, async () => {
        check((await conversation.turn(steps)).outcome === "completed", kind);
        await view.shows("Last words.");
      });
      await view.close();
    }
  };
  await each("API", () => ({ shows() {}, close() {} }));
  await each("TUI", (id) => terminal(["coding", "--resume", id]));
  await inBrowser((open) =>
    each("workbench", async (id) => {
      const page = await open(`/c/${id}`);
      const shows = (text) =>
        page.waitForFunction((text) => document.querySelector("main")?.textContent.includes(text), text, {
          polling: 50,
        });
      return { shows, close: () => page.close() };
    }),
  );

  const pinned = await (await stack.converse(workspace)).mutate(
    "pinProjectKey",
    'stableKey: "manual:bench"',
    "{ projectWorld { id } }",
  );
  const worldId = pinned.projectWorld.id;
  const CREATE =
    "mutation ($worldId: ID!, $title: String!, $content: String!) { createNote(worldId: $worldId, title: $title, content: $content) { id } }";
  const create = (index) => stack.gql(CREATE, { worldId, title: `Note ${index}`, content: english(600) });
  note("add one of 50 or 500 notes", await medianTime(kilobytes / 2, create));
  await time("search them", async () => {
    const { notes } = await stack.gql(`{ notes(worldId: "${worldId}", search: "note") { id title content } }`);
    check(notes.length === kilobytes / 2, "the notes");
  });
}

export const run = () => compareSizes("KB of one answer", [100, 1000], measure);
