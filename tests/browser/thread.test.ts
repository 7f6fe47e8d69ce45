import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { seedConversation } from "../bench/workbench.ts";
import { delayAnswers, seriousFindings, startBrowser } from "../support/browser.ts";
import { startLink } from "../support/link.ts";
import { describeWith } from "../support/requires.ts";
import { call, gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

describeWith("chromium", "the thread", (chromium) => {
  let stack;
  let link;
  let page;
  const thread = () => page.getByRole("region", { name: "Transcript" });
  const button = (name) => page.getByRole("button", { name, exact: true });
  const composer = () => page.getByRole("main").locator("textarea");
  const poll = (read) => expect.poll(read);
  const below = () => thread().evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight);
  const show = (id) => page.evaluate((path) => history.pushState(null, "", path), `/c/${id}`);
  async function open(workspace, input) {
    const conversation = await stack.converse(workspace, input);
    await show(conversation.id);
    return conversation;
  }
  beforeAll(async () => {
    stack = await startStack({ probe: false });
    await seedConversation(stack, "long", 5000);
    stack.probe = await stack.startProbe();
    link = await startLink(stack.url);
    stack.onClose(link.close);
    page = await (await startBrowser(stack, chromium)).open("/", { url: link.url });
  });
  afterAll(async () => {
    await stack.close();
    expect(page.problems).toEqual([]);
  });

  it("shows a turn's calls and answer, then rewinds it with its files", async () => {
    const source = "export function total(items: Item[]) {\n  // In cents.\n  return sum(items) + 1;\n}\n";
    const repository = stack.repository({ "src/cart.ts": source });
    const conversation = await open(repository);
    const steps = stack.script([
      { reasoning: "Find it first.", ...call("file_search", { pattern: "total" }) },
      call("file_read", { path: "src/cart.ts" }),
      call("file_patch", { path: "src/cart.ts", old_string: " + 1", new_string: "" }),
      call("terminal_run", { command: "echo '3 passed'; exit 2" }),
      {
        text: "## Fixed\n\nSee `src/cart.ts:3` &amp; **this**:\n\n```ts\nconst cents = total([]);\n```\n\n- [x] one\n- two\n\na | b\n--|--\n1 | 2",
      },
    ]);
    await conversation.turn(`Fix the total ${steps}`);
    await thread().getByText("exit 2", { exact: true }).waitFor();
    await thread().locator(".code-block span[style]").getByText("const").waitFor();
    expect(await thread().locator(".diff-row.added code").textContent()).toBe("  return sum(items);");
    expect(await thread().getByText("Find it first.").count()).toBe(0);
    await thread().getByRole("button", { name: "Details" }).first().click();
    await button("src/cart.ts:1:").waitFor();
    expect(await seriousFindings(page)).toEqual([]);

    await button("Edit and rewind").click();
    await page.getByText("Restore src/cart.ts").waitFor();
    await button("Rewind").click();
    await conversation.event("Rewound");
    await poll(() => composer().inputValue()).toBe(`Fix the total ${steps}`);
    expect(readFileSync(join(repository.root, "src/cart.ts"), "utf8")).toBe(source);
  });

  it("W3, W4: markup stays text, and an image is not requested", async () => {
    const requested = [];
    page.on("request", (request) => requested.push(request.url()));
    const markup = '<img src=x onerror="document.title=1">';
    const image = `${stack.model.baseUrl}/pixel.png`;
    await (await open()).turn([{ text: `${markup}\n\n[run](javascript:void(0)) ![chart](${image})` }]);
    await thread().getByText(markup).waitFor();
    const links = await thread()
      .locator("a")
      .evaluateAll((all) => all.map(({ href, rel }) => [href, rel]));
    expect(links).toEqual([[image, "noopener noreferrer"]]);
    expect(await thread().locator("img").count()).toBe(0);
    expect(requested).not.toContain(image);
  });

  it("W5, P5: an approval that arrived during an outage shows, and typing does not answer it", async () => {
    const conversation = await open(stack.repository({}), { mode: "ASK" });
    const { hold, open: release } = gate();
    await conversation.send([
      { text: "Before the cut.", hold, ...call("terminal_run", { command: "touch 'a\u202eb'" }) },
      call("terminal_run", { command: "touch second" }),
      call("ask_user", { question: "Which colour?", options: ["Red", "Blue"] }),
    ]);
    await thread().getByText("Before the cut.").waitFor();
    await composer().fill("draft ");
    link.down();
    release();
    await conversation.event("ApprovalRequested");
    link.mend();
    await thread().locator("pre").getByText("touch 'a<U+202E>b'").waitFor();
    for (const key of ["y", "Alt+Backspace"]) await page.keyboard.press(key);
    expect(await composer().evaluate((box) => box === document.activeElement && box.value)).toMatch(/^draft /);
    expect(await thread().getByText("Before the cut.").count()).toBe(1);
    expect(await seriousFindings(page)).toEqual([]);
    await composer().fill("");
    expect(await conversation.get("status")).toEqual({ status: "AWAITING_APPROVAL" });

    await page.locator('[aria-keyshortcuts="Alt+Enter"]').waitFor();
    await page.keyboard.press("Alt+Enter");
    await thread().locator("pre").getByText("touch second").waitFor();
    await page.getByLabel("Or deny").fill("Not that one");
    await page.keyboard.press("Enter");
    await button("Blue").click();
    await conversation.event("TurnEnded");
    const results = conversation.events.filter(({ type }) => type === "ToolCallCompleted").map(({ data }) => data);
    expect(results).toMatchObject([
      { exitCode: 0 },
      { ok: false, output: expect.stringContaining("Not that one") },
      { output: expect.stringContaining("Blue") },
    ]);
  });

  it("shows an attached image, and forks after it or with it as the draft", async () => {
    const conversation = await open();
    const image = readFileSync(new URL("../../workbench/public/icon-192.png", import.meta.url), "base64");
    await conversation.mutate("sendMessage", `text: "Look" images: ["${image}"]`);
    await button("Fork after this").click();
    await thread().getByText(`Forked from conversation ${conversation.id}`).waitFor();
    await poll(() =>
      thread()
        .locator("img")
        .evaluate((picture) => picture.naturalWidth),
    ).toBe(192);
    await button("Fork before this").click();
    await poll(() => composer().inputValue()).toBe("Look");
    await poll(() => thread().locator("img").count()).toBe(0);
    await page.getByRole("main").locator("img").waitFor();
  });

  it("W8: stays where the user scrolled to while text arrives, and follows again from the end", async () => {
    const conversation = await open();
    const lines = (name) => ({ text: Array.from({ length: 60 }, (_, n) => `${name} ${n}.`).join("\n\n"), chunks: 20 });
    await conversation.turn([lines("First")]);
    await thread().getByText("First 59.").waitFor();
    await poll(below).toBeLessThan(2);
    await thread().evaluate((box) => box.scrollBy(0, -300));
    await button("Jump to latest").waitFor();
    const top = await thread().evaluate((box) => box.scrollTop);
    await conversation.turn([lines("Second")]);
    await poll(below).toBeGreaterThan(400);
    expect(await thread().evaluate((box) => box.scrollTop)).toBe(top);
    await button("Jump to latest").click();
    await conversation.turn([lines("Third")]);
    await thread().getByText("Third 59.").waitFor();
    await poll(below).toBeLessThan(2);
  });

  it("reaches the end through short and tall rows, whose measuring moves the position too", async () => {
    const repository = stack.repository({ "a.txt": "a\n" });
    const paragraphs = (count) => "Line.\n\n".repeat(count);
    const reads = (count) =>
      Array.from({ length: count }, (_, n) => ({ name: "file_read", args: { path: "a.txt", limit: n + 1 } }));
    for (const [calls, lines] of [
      [9, 3],
      [4, 20],
      [6, 60],
      [2, 8],
    ]) {
      const conversation = await stack.converse(repository);
      const turn = (end) =>
        conversation.turn([{ text: paragraphs(40), tools: reads(calls) }, { text: paragraphs(lines) + end }]);
      async function endsAt(end) {
        await thread().getByText(end).waitFor();
        await poll(below).toBeLessThan(2);
        expect(await button("Jump to latest").count()).toBe(0);
      }
      await turn(`Opened ${calls}.`);
      await show(conversation.id);
      await endsAt(`Opened ${calls}.`);
      await turn("Followed.");
      await endsAt("Followed.");
      await thread().hover();
      await page.mouse.wheel(0, -600);
      await button("Jump to latest").waitFor();
      await turn("Jumped.");
      await button("Jump to latest").click();
      await endsAt("Jumped.");
    }
  });

  it("S7: pages upward through 5,000 messages without a jump, keeping few rows", async () => {
    let older;
    await delayAnswers(page, (frame) => frame.includes('"hasMoreBefore"') && older?.hold);
    await page.goto(`${link.url}/c/long`);
    await thread().getByText("Answer 2499").waitFor();
    await poll(below).toBeLessThan(2);
    for (let pages = 0; pages < 4; pages++) {
      older = gate();
      const first = thread().getByText(`Question ${2475 - 25 * pages}`, { exact: true });
      const firstTop = async () =>
        (await first.isVisible()) && Math.round((await first.boundingBox()).y - (await thread().boundingBox()).y);
      // Just after a page has arrived, measuring rows moves the position, so it can take several tries to reach the top.
      await poll(() =>
        thread().evaluate(async (box) => {
          box.scrollTop = 0;
          for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
          return box.scrollTop;
        }),
      ).toBe(0);
      const top = await firstTop();
      expect(top).toBeGreaterThan(0);
      older.open();
      await poll(() => thread().evaluate((box) => box.scrollTop)).toBeGreaterThan(1000);
      await poll(firstTop).toBe(top);
      expect(await thread().locator("[data-pos]").count()).toBeLessThan(40);
    }
  });
});
