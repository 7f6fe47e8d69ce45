import { afterAll, beforeAll, expect, it } from "vitest";
import { seriousFindings, startBrowser } from "../support/browser.ts";
import { describeWith } from "../support/requires.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

describeWith("chromium", "time travel", (chromium) => {
  let stack;
  let browser;
  let page;
  let conversation;
  let first;
  const button = (name) => page.getByRole("button", { name });
  const at = (pos) =>
    page
      .locator(".timeline")
      .getByText(new RegExp(`^${pos} / \\d+$`))
      .waitFor();
  beforeAll(async () => {
    stack = await startStack();
    browser = await startBrowser(stack, chromium);
    conversation = await stack.converse(stack.repository({}));
    const usage = { prompt_tokens: 2000, completion_tokens: 40, prompt_tokens_details: { cached_tokens: 1500 } };
    first = await conversation.turn([
      {
        reasoning: "A note will do.",
        text: "Writing it.",
        usage,
        ...call("file_write", { path: "a.txt", content: "one\n" }),
      },
      { text: "The note is written.", chunks: 4 },
    ]);
    await conversation.turn([
      { status: 500, headers: { "retry-after": "0" }, times: 1, next: { text: "Second answer." } },
    ]);
    page = await browser.open(`/c/${conversation.id}`, { permissions: ["clipboard-read", "clipboard-write"] });
    await page.evaluate(() => localStorage.setItem("anima:debug-panel", "true"));
    await page.reload();
  });
  afterAll(async () => {
    await stack.close();
    expect(page.problems).toEqual([]);
  });

  it("lists each attempt, and shows a step's response and the very request that the model got", async () => {
    await page.getByRole("tab", { name: "Debug" }).click();
    await button(/Step 3.*abandoned/).waitFor();
    await button(/Step 1.*first token.*2\.0k in, 40 out · 75% cached/).click();
    const pane = page.locator(".debug");
    for (const text of ["Exactly as it was sent", "A note will do.", "Writing it.", "tool_calls", "a.txt"]) {
      await pane.getByText(text).waitFor();
    }
    await pane.getByRole("button", { name: "Copy" }).click();
    expect(JSON.parse(await page.evaluate(() => navigator.clipboard.readText()))).toEqual(first.requests[0].body);
    expect(await seriousFindings(page)).toEqual([]);
  });

  it("steps and plays by keyboard, showing that moment, and causes nothing", async () => {
    const before = [await conversation.get("headPos"), stack.model.requests.length];
    const second = page.getByRole("main").getByText("Second answer.");
    await button("Timeline").click();
    await at(before[0].headPos);
    const marks = (kind) => page.locator(`.timeline-marks .${kind}`).count();
    await expect.poll(() => Promise.all(["message", "edit", "failure"].map(marks))).toEqual([2, 1, 1]);
    await page.keyboard.press("Home");
    await page.keyboard.press("Shift+ArrowRight");
    await at(first.pos);
    await second.waitFor({ state: "detached" });
    await button("The event as JSON").click();
    await page.getByText('"outcome": "completed"').waitFor();
    expect(await seriousFindings(page)).toEqual([]);
    await page.getByRole("slider", { name: "Position" }).press("ArrowLeft");
    await at(first.pos - 1);
    await page.keyboard.press("Space");
    await at(before[0].headPos);
    await page.keyboard.press("Home");
    await second.waitFor({ state: "detached" });
    await page.keyboard.press("Escape");
    await second.waitFor();
    expect([await conversation.get("headPos"), stack.model.requests.length]).toEqual(before);
  });

  it("forks from the moment shown, which a viewer cannot", async () => {
    await button("Timeline").click();
    await page.getByRole("slider", { name: "Position" }).fill(String(first.pos));
    await button("Fork from here").click();
    await page.getByRole("link", { name: "Open the original" }).waitFor();
    const { state } = await stack.conversation(page.url().split("/").at(-1)).get("state");
    expect(state.forkedFrom).toEqual({ id: conversation.id, pos: first.pos });
    const token = await stack.createToken("viewer");
    const viewer = await browser.open(`/c/${conversation.id}`, { token, viewport: { width: 390, height: 800 } });
    await viewer.getByRole("button", { name: "Timeline" }).click();
    await viewer.getByRole("slider", { name: "Position" }).waitFor();
    expect(await viewer.getByRole("button", { name: "Fork from here" }).count()).toBe(0);
  });
});
