import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { call, gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { openTerminal, STILL } from "../support/terminal.ts";

let stack;
let workspace;
beforeAll(async () => {
  stack = await startStack();
  workspace = await stack.repository({ "a.txt": "text\n" });
});
afterAll(() => stack.close());

const words = (count) => Array.from({ length: count }, (_, index) => `w${index}x`);

const LONG = [
  ["200 lines", 200, `${words(200).join("\n")}`],
  ["a code block", 200, `\`\`\`js\n${words(200).join("\n")}\n\`\`\``],
  ["one huge paragraph", 2000, words(2000).join(" ")],
];

async function watching() {
  const conversation = await stack.converse(workspace);
  await conversation.turn([{ text: "Earlier answer" }]);
  const terminal = openTerminal(stack, ["coding", "--resume", conversation.id], STILL);
  await terminal.waitFor("Earlier answer");
  return { conversation, terminal };
}

async function resize(terminal) {
  const before = terminal.raw().length;
  terminal.resize(60, 20);
  await terminal.waitFor(() => terminal.raw().length > before);
}

async function expectOnce(terminal, count) {
  await terminal.waitFor(/The end\.\n.* out/);
  // A frame follows the last printed row.
  await terminal.waitFor(() => !/w\d+x|The end/.test(terminal.scrollback().split(/The end\.\n.* out/)[1] ?? "The end"));
  expect(
    terminal
      .scrollback()
      .replace(/\s/g, "")
      .match(/w\d+x|Earlieranswer/g),
  ).toEqual(["Earlieranswer", ...words(count)]);
  for (const clear of ["\x1b[2J", "\x1b[3J", "\x1bc"]) expect(terminal.raw().includes(clear)).toBe(false);
}

describe("the transcript in a real terminal", () => {
  it.each(LONG)("U4 streams %s into 24 rows, and is then resized", async (_, count, text) => {
    const { conversation, terminal } = await watching();
    const { hold, open } = gate();
    await conversation.send([{ text, chunks: 100, delayMs: 5, hold, ...call("file_list") }, { text: "The end." }]);
    await terminal.waitFor(`w${count - 1}x`);
    await terminal.resizeAtRest(60, 20);
    open();
    await expectOnce(terminal, count);
  });

  it.each(LONG)("U4 replays %s into 24 rows, resized in a pause", async (_, count, text) => {
    const conversation = await stack.converse(workspace);
    await conversation.turn([{ text: "Earlier answer" }]);
    await conversation.turn([{ text: `${text}\n\nThe end.`, chunks: 100, delayMs: 10 }]);
    const terminal = openTerminal(stack, ["replay", conversation.id]);
    await terminal.waitFor(`w${count / 4}x`);
    terminal.type(" ");
    await terminal.waitFor(/paused|ended/);
    await resize(terminal);
    terminal.type("G");
    await expectOnce(terminal, count);
  });

  it("U4 shows each of 50 parallel calls once", async () => {
    const { conversation, terminal } = await watching();
    const tools = words(50).map((pattern) => ({ name: "file_search", args: { pattern } }));
    await conversation.send([{ tools }, { text: "The end." }]);
    await terminal.waitFor(/The end\.\n.* out/);
    expect(terminal.scrollback().match(/(?<=Search )w\d+x/g)).toEqual(words(50));
    expect(terminal.raw().includes("\x1b[2J")).toBe(false);
  });

  it("U1 shows a running command's output without its escapes", async () => {
    const { conversation, terminal } = await watching();
    const command = String.raw`printf 'be\033]52;c;aGk=\007fo\033[2Jre\n'; sleep 60`;
    await conversation.send([call("terminal_run", { command })]);
    await terminal.waitFor("│ before");
    for (const sequence of ["\x1b]52", "\x1b[2J"]) expect(terminal.raw().includes(sequence)).toBe(false);
    await conversation.mutate("cancelTurn");
  });
});
