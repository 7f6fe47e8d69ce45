import { afterAll, beforeAll, expect, it } from "vitest";
import { seriousFindings, startBrowser } from "../support/browser.ts";
import { startLink } from "../support/link.ts";
import { describeWith } from "../support/requires.ts";
import { call, gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

describeWith("chromium", "the composer", (chromium) => {
  let stack;
  let link;
  let page;
  let conversation;
  const composer = () => page.getByRole("region", { name: "Composer" });
  const box = () => composer().getByRole("textbox", { name: "message" });
  const button = (name) => composer().getByRole("button", { name, exact: true });
  const holds = (text) => expect.poll(() => box().inputValue()).toBe(text);
  const sent = (text) => conversation.until(({ type, data }) => type === "MessageSent" && data.text === text);
  async function enter(text, key = "Enter") {
    await box().fill(text);
    await box().press(key);
    await holds("");
  }
  beforeAll(async () => {
    stack = await startStack();
    await stack.converse(stack.repository({ "docs/release notes.md": "", "src/cart.ts": "", "README.md": "" }));
    link = await startLink(stack.url);
    stack.onClose(link.close);
    page = await (await startBrowser(stack, chromium)).open("/", {
      url: link.url,
      viewport: { width: 1280, height: 720 },
    });
  });
  afterAll(async () => {
    await stack.close();
    expect(page.problems).toEqual([]);
  });

  it("starts a conversation with a mention and a scaled image, which survive a reload, and not by W6's Enter", async () => {
    await box().fill("Read @relno");
    await page.getByRole("option", { name: "release notes.md" }).waitFor();
    await box().press("Enter");
    await box().press("Shift+Enter");
    await box().evaluate(async (field) => {
      const canvas = new OffscreenCanvas(4000, 100);
      canvas.getContext("2d").fillRect(0, 0, 2000, 50);
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([await canvas.convertToBlob()], "wide.png", { type: "image/png" }));
      field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    });
    await page.getByAltText("Attachment 1").waitFor();
    await page.reload();
    for (const ime of [{ isComposing: true }, { keyCode: 229 }]) {
      await box().dispatchEvent("keydown", { key: "Enter", ...ime });
    }
    const text = 'Read @"docs/release notes.md" \n';
    await holds(text);
    await expect.poll(() => page.getByAltText("Attachment 1").evaluate((image) => image.naturalWidth)).toBe(2000);
    await page.getByLabel("Mode", { exact: true }).selectOption("plan");
    await box().press("Enter");
    await page.waitForURL(/\/c\//);
    conversation = stack.conversation(page.url().split("/").at(-1));
    expect((await sent(text)).data.images).toMatchObject([{ mediaType: "image/png" }]);
    expect((await stack.gql("{ conversations { id } }")).conversations).toHaveLength(2);
  });

  it("carries out a plan in one click", async () => {
    await button("Carry out the plan").click();
    await conversation.event("TurnEnded", (await sent("Carry out the plan.")).pos);
    expect(await conversation.get("mode")).toEqual({ mode: "ASK" });
  });

  it("shows the plan, steers, queues, unqueues and stops", async () => {
    const items = [
      { content: "Read the cart", status: "completed" },
      { content: "Fix the total", status: "in_progress" },
      "Test",
    ];
    await enter(stack.script([call("todo_write", { items }), { text: "Working", hold: gate().hold }]));
    await composer().getByText("Plan 1/3").click();
    await enter("use cents");
    await sent("use cents");
    await enter("then write docs", "Control+Enter");
    await button("Remove from the queue").waitFor();
    await box().fill("/");
    expect(await seriousFindings(page)).toEqual([]);
    await box().press("Escape");
    await button("Remove from the queue").click();
    await conversation.event("MessageUnqueued");
    expect(await conversation.get("status")).toEqual({ status: "RUNNING" });
    await box().press("Escape");
    await conversation.until(({ data }) => data.outcome === "cancelled");
  });

  it("runs commands, keeps a mistyped one, and sends a path as text", async () => {
    await box().fill("/udno");
    await box().press("Enter");
    await composer().getByText("There is no command /udno").waitFor();
    await holds("/udno");
    for (const line of ["/title Cart", "/effort hi", "/mode auto", "/cap $2.50"]) await enter(line);
    expect((await conversation.get("state")).state).toMatchObject({
      title: "Cart",
      effort: "high",
      mode: "auto",
      spendingCap: 2.5,
    });
    await enter("/cap off");
    const [download] = await Promise.all([page.waitForEvent("download"), enter("/export")]);
    expect(download.suggestedFilename()).toBe(`anima-${conversation.id}.md`);
    const path = `/etc/hosts is wrong ${stack.script([{ text: "So it is." }])}`;
    await enter(path);
    await conversation.event("TurnEnded", (await sent(path)).pos);
  });

  it("sends once across a dead link and a reload, and gives back what is refused", async () => {
    const sending = composer().getByText("Sending");
    await expect.poll(() => sending.count()).toBe(0);
    link.blackHole();
    await enter("through the storm");
    await sending.waitFor();
    link.mend();
    await page.reload();
    await sent("through the storm");
    await box().waitFor();
    await sending.waitFor({ state: "hidden" });
    expect((await conversation.items()).filter(({ text }) => text === "through the storm")).toHaveLength(1);

    await box().fill("\u0001".repeat(90_000));
    await box().press("Enter");
    await composer().getByText("over the limit").waitFor();
    await expect.poll(() => box().inputValue()).toHaveLength(90_000);
  });
});
