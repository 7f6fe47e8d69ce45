import { stripVTControlCharacters } from "node:util";
import * as fc from "fast-check";
import stringWidth from "string-width";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { loadHighlighter } from "../../client/tui/render/code.ts";
import { renderApproval, renderItem, renderMarkdown } from "../../client/tui/render/item.ts";
import { MarkdownStream } from "../../client/tui/render/markdown-stream.ts";
import { Printer } from "../../client/tui/render/printer.ts";

const base = { pos: 1, rev: 1, at: "2026-01-01T00:00:00Z", text: "" };
const answer = (text, more) => ({ ...base, role: "assistant", state: "done", reasoning: "", text, ...more });
const tool = (name, args, more) => ({
  ...base,
  role: "tool",
  callId: "c",
  name,
  args,
  state: "running",
  live: "",
  ...more,
});
const plain = (rows) => stripVTControlCharacters(rows.join("\n"));
const numbered = (count, line) => Array.from({ length: count }, (_, index) => line(`w${index}x`));

function streamed(text, size, width = 40) {
  const stream = new MarkdownStream();
  const rows = [];
  let tallest = 0;
  for (let at = 0; at < text.length; at += size) {
    rows.push(...stream.push(text.slice(at, at + size), width));
    tallest = Math.max(tallest, stream.tail(width).length);
  }
  return { rows: [...rows, ...stream.push("\n", width), ...stream.tail(width)], tallest };
}

const SAMPLE = `# Title

Some **bold** and [a link](https://example.com) &amp; \`code\`.

1. one
1. two
   - inner
1. three

> quoted

| name | n |
| --- | --: |
| 你好 | 100 |

\`\`\`ts
const a = "<b>";

\treturn a;
\`\`\`
- [x] done
- [ ] open

End`;

beforeEach(() => {
  vi.stubEnv("NO_COLOR", "");
  vi.stubEnv("TERM", "xterm");
});

describe("Markdown", () => {
  it("lays out each kind of block", () => {
    expect(plain(renderMarkdown(SAMPLE, 60)).split("\n")).toEqual([
      ...["Title", "", "Some bold and a link (https://example.com) & code.", ""],
      ...["1. one", "2. two", "   • inner", "3. three", "", "│ quoted", ""],
      ...["name │   n", "─────┼────", "你好 │ 100", ""],
      ...['  const a = "<b>";', "  ", "      return a;", "", "• [x] done", "• [ ] open", "", "End"],
    ]);
  });

  it.each([1, 2, 7, 50])("is the same in pieces of %i, with CRLF too", (size) => {
    expect(streamed(SAMPLE.replaceAll("\n", "\r\n"), size).rows).toEqual(renderMarkdown(SAMPLE, 40));
  });

  it.each([
    ["paragraph", numbered(3000, String).join(" ")],
    ["word", numbered(3000, String).join("")],
    ["code block", `\`\`\`\n${numbered(3000, String).join("\n")}`],
    ["line of code", `\`\`\`\n${numbered(3000, String).join("")}`],
    ["list", numbered(3000, (word) => `- ${word}`).join("\n")],
    ["nested list", `- top\n${numbered(3000, (word) => `  - ${word}`).join("\n")}`],
    ["quote", numbered(3000, (word) => `> ${word} and some more words`).join("\n")],
    ["table", `| a | b |\n|-|-|\n${numbered(3000, (word) => `| ${word} | some more words |`).join("\n")}`],
  ])("U4 prints one huge %s as it comes, losing and repeating nothing", (_, text) => {
    const { rows, tallest } = streamed(text, 300);
    expect(plain(rows).replace(/\s/g, "").match(/w\d+x/g)).toEqual(numbered(3000, String));
    expect(tallest).toBeLessThan(250);
  });

  it("fits any text in the width, and keeps its words", async () => {
    const piece = fc.constantFrom(
      "\n",
      "\n\n",
      "- ",
      "1. ",
      "> ",
      "# ",
      "\n```\n",
      "**",
      "  ",
      " 你好👍 ",
      " word ",
      "\t",
    );
    await fc.assert(
      fc.property(fc.array(piece, { maxLength: 60, size: "max" }), fc.integer({ min: 1, max: 30 }), (pieces, size) => {
        const { rows } = streamed(pieces.join(""), size, 30);
        expect(rows.filter((row) => stringWidth(row) > 30)).toEqual([]);
        expect(plain(rows).replace(/[\s│]/g, "").split("word").length).toBe(pieces.join("").split("word").length);
      }),
      { seed: 6, numRuns: 300 },
    );
  });

  it("narrows a table, and lists one with too many columns", () => {
    const table = (count) => ["|head", "|-", "|several long words"].map((cell) => `${cell.repeat(count)}|`).join("\n");
    expect(plain(renderMarkdown(table(2), 30))).toContain("several long  │ several long\nwords         │ words");
    expect(plain(renderMarkdown(table(9), 30))).toContain("• head: several long words");
  });

  it("colours code, unless NO_COLOR is set", async () => {
    await loadHighlighter();
    expect(renderMarkdown(SAMPLE, 60).join()).toContain('\x1b[32m"<b>"');
    vi.stubEnv("NO_COLOR", "1");
    expect(renderMarkdown(SAMPLE, 60).join()).not.toContain("\x1b");
  });
});

describe("items", () => {
  const text = "a\x1b]52;c;aGk=\x07b\x1b[2Jc\rd &#27;[2J\x9b2J";
  const edit = {
    kind: "content",
    path: "a.ts",
    after: "x",
    additions: 1,
    deletions: 1,
    diff: "@@ -9,2 +9,2 @@\n same\n-old\n+new",
  };

  it.each([false, true])("U1 passes no control character from any field (expanded: %s)", (expanded) => {
    vi.stubEnv("NO_COLOR", "1");
    const result = { ok: false, output: text, edits: [{ ...edit, path: text, diff: `+${text}\n${text}` }] };
    const rows = [
      { ...base, role: "user", text },
      { ...base, role: "notice", level: "error", text, detail: text },
      answer(`${text}\n\n[x](${text})\n\`\`\`${text}\n${text}`, { reasoning: text }),
      tool(text, { command: text }, { live: text, subagentId: text }),
      tool("terminal_run", { command: text }, { state: "done", result }),
    ].flatMap((item) => renderItem(item, { width: 50, expanded }));
    expect(rows.join("")).not.toMatch(/\p{Cc}/u);
  });

  it("U1 shows all of a command to approve", () => {
    const item = tool("terminal_run", { command: "rm x\r\x1b[2Jls" }, { approval: { reason: "Run?", grants: [] } });
    expect(plain(renderApproval(item, 60))).toBe("Run?\n  $ rm x<U+000D><U+001B>[2Jls");
  });

  it("shows a diff with line numbers and colours", () => {
    const result = { ok: true, output: "ok", edits: [edit] };
    const rows = renderItem(tool("file_patch", { path: "a.ts" }, { state: "done", result }), { width: 40 });
    expect(plain(rows)).toBe("✓ Edit a.ts  +1 -1\n  │  9   same\n  │ 10 - old\n  │ 10 + new");
    expect(rows.at(-1)).toContain("\x1b[32mnew");
  });

  it("folds reasoning, and marks an abandoned answer", () => {
    const rows = renderItem(answer("Half", { role: "abandoned", reasoning: "hmm ".repeat(99) }), { width: 50 });
    expect(plain(rows)).toMatch(/^~ Thought: hmm.*…\nHalf\n✗ .*abandoned\.$/);
  });
});

describe("the printer", () => {
  it("prints each thing once, then the usage, and says when history was rewound", () => {
    const printer = new Printer();
    const take = (...items) => plain(printer.take(items, 60)).trim();
    const user = { ...base, role: "user", text: "Hi" };
    const turnUsage = { input: 5, output: 2, cost: null };
    expect(take(user, answer("One\n\nTw", { pos: 2, state: "streaming" }))).toBe("› Hi\n\nOne");
    expect(take(user, answer("One\n\nTwo", { pos: 2 }))).toBe("Two");
    expect(take(user, answer("One\n\nTwo", { pos: 2, turnUsage }))).toBe("5 in, 2 out, cost unknown");
    expect(take(user, answer("One\n\nTwo", { pos: 2, turnUsage }))).toBe("");
    expect(take(user)).toBe('── Rewound to after "Hi"');
    expect(take({ ...user, pos: 9, text: "Again" })).toContain("› Again");
  });

  it("U4 keeps 50 parallel calls within its rows", () => {
    const calls = numbered(50, String).map((path, index) => tool("file_read", { path }, { pos: index + 1 }));
    const printer = new Printer();
    expect(printer.take(calls, 40)).toEqual([]);
    expect(plain(printer.live(calls, 40, 5))).toBe("\n● Read w0x\n● Read w1x\n● Read w2x\n… 47 more");
  });

  it("reads only the end of a long conversation for a frame", () => {
    const items = Array.from({ length: 1000 }, (_, index) => answer("Text", { pos: index + 1 }));
    const printer = new Printer();
    printer.take(items, 40);
    let reads = 0;
    const watched = new Proxy(items, { get: (target, key) => ++reads && target[key] });
    printer.take(watched, 40);
    printer.live(watched, 40, 10);
    expect(reads).toBeLessThan(30);
  });
});
