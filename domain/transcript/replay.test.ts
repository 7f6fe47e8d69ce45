import { expect, it } from "vitest";
import { NO_CONVERSATION } from "../conversation/state.ts";
import { toMarkdown } from "./markdown.ts";
import { formatDuration, pauseBetween, Replay } from "./replay.ts";

const at = (ms) => ({ at: new Date(ms).toISOString() });

function play(...events) {
  const replay = new Replay();
  const fed = events.map(([type, data], index) => replay.feed({ type, data, pos: index + 1, ...at(index * 100) }));
  return [...fed, replay.end()];
}

it("paces by the recorded times, within a limit, and never backwards", () => {
  expect([4000, 864e5, -5].map((ms) => pauseBetween(at(0), at(ms), 2))).toEqual([2000, 10_000, 0]);
  expect([999, 1500, 119_900].map(formatDuration)).toEqual(["999 ms", "1.5 s", "2 min 0 s"]);
});

it("prints streamed text line by line, even with an escape across pieces, and marks it abandoned", () => {
  expect(
    play(
      ["ModelRequested", { model: "m" }],
      ["TextStreamed", { text: "one\ntw\x1b[3" }],
      ["TextStreamed", { text: "1mo" }],
      ["ModelAbandoned", { reason: "Cut." }],
      ["TextStreamed", { text: "open" }],
    ),
  ).toEqual([
    "",
    "one\n",
    "",
    "two\n── step 1 · m · 300 ms (first token 100 ms) · abandoned · request 1\n",
    "",
    "open\n",
  ]);
});

it("keeps the live output of an interrupted command", () => {
  const lines = play(
    ["ToolCallRequested", { callId: "c", name: "terminal_run", args: { command: "make" } }],
    ["ToolOutputStreamed", { callId: "c", text: "half way" }],
    ["ToolCallCompleted", { callId: "c", ok: false, output: "Interrupted", interrupted: true }],
  );
  expect(lines[2]).toBe("… terminal_run make\n    half way\n✗ terminal_run make · 200 ms\n    Interrupted\n");
});

it("exports Markdown in which HTML and images stay text, code stays code, and fences close", () => {
  const text = "**Hi** <img src=x> ![a](b) `a<b`\n~~~html\n<b>\n```";
  expect(toMarkdown("id", NO_CONVERSATION, [{ role: "assistant", text }])).toContain(
    "**Hi** \\<img src=x> !\\[a](b) `a<b`\n````html\n<b>\n```\n````\n",
  );
});
