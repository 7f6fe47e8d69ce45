import { afterAll, beforeAll, expect, it } from "vitest";
import { delayAnswers, seriousFindings, startBrowser } from "../support/browser.ts";
import { describeWith } from "../support/requires.ts";
import { call, gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

describeWith("chromium", "the workbench's shell", (chromium) => {
  let stack;
  let browser;
  let page;
  const sidebar = (on = page) => on.getByRole("navigation", { name: "Agents" });
  const row = ({ id }, on = page) => sidebar(on).locator(`li:has(a[href="/c/${id}"])`);
  beforeAll(async () => {
    stack = await startStack({ habitatEnv: { ANIMA_PUBLIC_URL: "http://habitat.test" } });
    browser = await startBrowser(stack, chromium, ["--host-resolver-rules=MAP habitat.test 127.0.0.1"]);
    page = await browser.open();
  });
  afterAll(async () => {
    await stack.close();
    expect(page.problems).toEqual([]);
  });

  it("signs in by a link, which leaves the address bar, and asks again for a wrong token", async () => {
    await sidebar().getByText("No conversations yet").waitFor();
    expect(page.url()).toBe(`${stack.url}/`);
    const stranger = await browser.open("/", { token: "wrong" });
    await stranger.getByText("refused that token").waitFor();
    expect(await seriousFindings(stranger)).toEqual([]);
    await stranger.getByLabel("Token or link").fill(`${stack.url}/#token=${stack.token}`);
    await stranger.keyboard.press("Enter");
    await stranger.getByText("1 outpost online").waitFor();
    await stranger.close();
  });

  it("starts an agent in a browsed folder, which stays known after the conversation is deleted", async () => {
    stack.repository({}, "laptop/code/shop");
    await page.keyboard.press("Control+Shift+O");
    await page.getByRole("button", { name: "Choose a new folder" }).click();
    for (const name of ["code", "shop"]) await page.getByRole("button", { name, exact: true }).click();
    expect(await seriousFindings(page)).toEqual([]);
    await page.getByRole("button", { name: "Start here" }).click();
    await page.waitForURL(/\/c\/\w+$/);
    await sidebar().getByRole("region", { name: "shop" }).getByRole("link").hover();
    await sidebar().getByRole("button", { name: "Delete" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
    await sidebar().getByText("No conversations yet").waitFor();
    await sidebar().getByRole("button", { name: "New Agent" }).click();
    await page.getByRole("dialog").getByRole("button", { name: /shop/ }).waitFor();
    await page.keyboard.press("Escape");
  });

  it("groups by base name, tells two roots apart, and shows titles and status live", async () => {
    const [work, home] = await Promise.all(
      ["work/api", "home/api"].map((name) => stack.converse(stack.folder({}, name), { mode: "ASK" })),
    );
    const loose = await stack.converse();
    await work.turn([{ text: "Ready." }]);
    await row(work).getByText("Scripted title").waitFor();
    await Promise.all([
      page.getByText("Scripted title: Needs approval").waitFor(),
      work.send([call("terminal_run", { command: "make" })]),
    ]);
    await home.send([{ text: "…", hold: gate().hold }]);
    await row(work).getByRole("img", { name: "Needs approval" }).waitFor();
    await row(home).getByRole("img", { name: "Running" }).waitFor();
    expect([await row(work).innerText(), await row(home).innerText()]).toEqual([
      expect.stringContaining("work"),
      expect.stringContaining("home"),
    ]);
    await expect.poll(() => sidebar().getByRole("region", { name: "api" }).getByRole("link").count()).toBe(2);
    expect(await sidebar().getByRole("region", { name: "No workspace" }).getByRole("link").getAttribute("href")).toBe(
      `/c/${loose.id}`,
    );
    expect(await seriousFindings(page)).toEqual([]);
  });

  it("finds a conversation by what was said, archived ones too", async () => {
    const conversation = await stack.converse();
    await conversation.turn([{ text: "数据库迁移已完成" }]);
    await page.keyboard.press("Control+K");
    await page.keyboard.insertText("迁移");
    await expect
      .poll(() => page.getByRole("dialog").getByRole("option").allInnerTexts())
      .toEqual([expect.stringContaining("迁移")]);
    expect(await seriousFindings(page)).toEqual([]);
    await page.keyboard.press("Enter");
    await page.waitForURL(`**/c/${conversation.id}`);
    await row(conversation).hover();
    await row(conversation).getByRole("button", { name: "Archive" }).click();
    await row(conversation).waitFor({ state: "detached" });
    await page.waitForURL(`${stack.url}/`);
    await sidebar().getByRole("button", { name: "Archived conversations" }).click();
    await page.getByRole("dialog").getByRole("option").click();
    await page.getByRole("button", { name: "Unarchive" }).click();
    await row(conversation).waitFor();
  });

  it("stays where the user has gone by the time an archiving is answered", async () => {
    const [old, next] = [await stack.converse(), await stack.converse()];
    const answer = gate();
    const slow = await browser.open();
    await slow.getByText("1 outpost online").waitFor();
    await delayAnswers(slow, (frame) => frame.includes('"archiveConversation"') && answer.hold);
    await slow.goto(`${stack.url}/c/${old.id}`);
    await row(old, slow).hover();
    await row(old, slow).getByRole("button", { name: "Archive" }).click();
    await row(old, slow).waitFor({ state: "detached" });
    await row(next, slow).getByRole("link").click();
    answer.open();
    await slow.getByText("Archived “").waitFor();
    expect(slow.url()).toBe(`${stack.url}/c/${next.id}`);
    await slow.close();
  });

  it("notifies through the system when a turn ends in the background, and can be installed", async () => {
    await page.context().grantPermissions(["notifications"]);
    await page.evaluate(() => {
      document.hasFocus = () => false;
      ServiceWorkerRegistration.prototype.showNotification = async (_, { body }) => console.log(`notified: ${body}`);
    });
    const notified = page.waitForEvent("console", (line) => line.text() === "notified: Finished");
    const conversation = await stack.converse();
    const { hold, open } = gate();
    await conversation.send([{ text: "…", hold }]);
    await row(conversation).getByRole("img", { name: "Running" }).waitFor();
    open();
    await notified;
    const devtools = await page.context().newCDPSession(page);
    const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
    expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);
  });

  it("is one column in Chinese on a phone, over plain HTTP, and can approve and reply", async () => {
    const folder = stack.folder();
    const conversation = await stack.converse(folder, { mode: "ASK" });
    await conversation.send([call("terminal_run", { command: "echo yes > made" }), { text: "做完了" }]);
    const phone = await browser.open(`/c/${conversation.id}`, {
      url: stack.url.replace("127.0.0.1", "habitat.test"),
      viewport: { width: 390, height: 800 },
      locale: "zh-CN",
      hasTouch: true,
    });
    await phone.getByRole("button", { name: /允许/ }).first().click();
    await phone.getByText("做完了").waitFor();
    await phone.getByRole("textbox", { name: /消息/ }).fill(stack.script([{ text: "不客气" }]));
    await phone.getByRole("button", { name: /发送/ }).click();
    await phone.getByText("不客气").waitFor();
    expect(folder.read("made")).toBe("yes\n");
    expect(await phone.evaluate(() => [isSecureContext, document.documentElement.scrollWidth])).toEqual([false, 390]);
    expect(await phone.getByRole("navigation").isVisible()).toBe(false);
    expect([...phone.problems, ...(await seriousFindings(phone))]).toEqual([]);
    await phone.close();
  });

  it("says when the Habitat is away, keeps the list, and catches up", async () => {
    const links = await sidebar().getByRole("link").count();
    await stack.habitat.stop();
    await page.getByText("The Habitat cannot be reached").waitFor();
    expect(await sidebar().getByRole("link").count()).toBe(links);
    await stack.startHabitat();
    await row(await stack.converse()).waitFor();
  });
});
