import { afterAll, beforeAll, expect, it } from "vitest";
import { seriousFindings, startBrowser } from "../support/browser.ts";
import { describeWith } from "../support/requires.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

describeWith("chromium", "the audit page", (chromium) => {
  let stack;
  let page;
  let asked;
  const rows = () => page.locator("tbody tr");
  const rowCount = (count) => expect.poll(() => rows().count()).toBe(count);
  beforeAll(async () => {
    stack = await startStack();
    const browser = await startBrowser(stack, chromium);
    const writes = Array.from(
      { length: 50 },
      (_, n) => call("file_write", { path: `${n}.txt`, content: "x" }).tools[0],
    );
    await (await stack.converse(stack.repository({}))).turn([{ tools: writes }, { text: "Done." }]);
    asked = await stack.converse(stack.repository({}), { mode: "ASK" });
    for (const [command, decision] of [
      ["touch made; exit 3", "ONCE"],
      ["touch a\r\u001b[2K\u202eb", "DENY"],
    ]) {
      const from = await asked.send([call("terminal_run", { command }), { text: "Done." }]);
      await asked.approve((await asked.event("ApprovalRequested", from)).data.callId, decision);
      await asked.event("TurnEnded", from);
    }
    page = await browser.open("/audit", { timezoneId: "Asia/Shanghai" });
  });
  afterAll(async () => {
    await stack.close();
    expect(page.problems).toEqual([]);
  });

  it("shows who allowed or denied what, hides no character, and pages", async () => {
    await rowCount(50);
    const [denied, allowed] = await rows().allTextContents();
    expect(denied).toMatch(/touch a<U\+000D><U\+001B>\[2K<U\+202E>b.*Denied by user:operator/s);
    expect(allowed).toMatch(/Failed, exit 3.*Allowed by user:operator/);
    await page.getByRole("button", { name: "Older" }).click();
    await rowCount(2);
    expect(await seriousFindings(page)).toEqual([]);
  });

  it("keeps its filters in the URL, with times in UTC, and links to the conversation", async () => {
    const field = (name) => page.getByRole("combobox", { name });
    await field("Kind").selectOption("COMMAND");
    await field("Outpost").selectOption(stack.probe.instanceId);
    await field("Conversation").selectOption(asked.id);
    await page.getByLabel("Until").fill("2020-01-01T08:00");
    await page.reload();
    await page.getByText("Nothing matches").waitFor();
    expect(Object.fromEntries(new URL(page.url()).searchParams)).toEqual({
      kind: "COMMAND",
      outpostInstanceId: stack.probe.instanceId,
      conversationId: asked.id,
      to: "2020-01-01T00:00:00.000Z",
    });
    await expect.poll(() => page.getByLabel("Until").inputValue()).toBe("2020-01-01T08:00");
    await page.getByLabel("Until").fill("");
    await rowCount(2);
    await rows().first().getByRole("link").click();
    await page.waitForURL(`**/c/${asked.id}`);
  });

  it("says what is wrong with a bad link, and recovers", async () => {
    await page.goto(`${stack.url}/audit?from=yesterday`);
    expect(await page.getByRole("main").getByRole("alert").textContent()).toMatch(/from/);
    await page.getByRole("button", { name: "Clear filters" }).click();
    await rowCount(50);
  });
});
