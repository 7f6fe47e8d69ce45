import { afterAll, beforeAll, expect, it } from "vitest";
import { delayAnswers, startBrowser } from "../support/browser.ts";
import { describeWith } from "../support/requires.ts";
import { gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

describeWith("chromium", "a role that is answered after everything else", (chromium) => {
  let stack;
  let browser;
  let conversation;
  beforeAll(async () => {
    stack = await startStack();
    browser = await startBrowser(stack, chromium);
    conversation = await stack.converse(stack.folder());
  });
  afterAll(() => stack.close());

  it.each([
    ["viewer", 0],
    ["operator", 1],
  ])("offers nothing until then, and then what suits a token of role %s", async (role, boxes) => {
    const page = await browser.open("/", { token: await stack.createToken(role, `another ${role}`) });
    const editable = page.locator("main textarea:read-write");
    const online = page.getByText("1 outpost online");
    const loading = page.getByRole("main").getByRole("status", { name: "Loading" });
    let answer;
    await online.waitFor();
    await delayAnswers(page, (frame) => frame.includes('"tokenName"') && answer.hold);
    for (const path of ["/", `/c/${conversation.id}`, "/settings/knowledge"]) {
      answer = gate();
      await page.goto(`${stack.url}${path}`);
      await online.waitFor();
      await loading.waitFor();
      expect(await editable.or(page.getByRole("button", { name: "New Agent" })).count()).toBe(0);
      answer.open();
      await loading.waitFor({ state: "detached" });
      await expect.poll(() => editable.count()).toBe(boxes);
    }
    expect(page.problems).toEqual([]);
    await page.close();
  });
});
