import { afterAll, beforeAll, expect, it } from "vitest";
import { seriousFindings, startBrowser } from "../support/browser.ts";
import { describeWith } from "../support/requires.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

describeWith("chromium", "shells in the Terminals pane", (chromium) => {
  let stack;
  let browser;
  let page;
  let conversation;
  const button = (name) => page.getByRole("button", { name, exact: true });
  const terminals = (on = page) => on.getByRole("tab", { name: "Terminals" }).click();
  const row = (text) => page.locator(".xterm-rows > div").filter({ hasText: text }).first();
  async function run(line, shown) {
    await page.keyboard.insertText(line);
    await page.keyboard.press("Enter");
    await row(shown).waitFor();
  }
  beforeAll(async () => {
    stack = await startStack({ probe: false });
    stack.probe = await stack.startProbe({ env: { SHELL: "/bin/bash" } });
    conversation = await stack.converse(stack.repository({ "a.txt": "a\n" }), { mode: "ASK" });
    browser = await startBrowser(stack, chromium);
    page = await browser.open(`/c/${conversation.id}`, { permissions: ["clipboard-read", "clipboard-write"] });
    await terminals();
    await button("New shell").click();
    await row(/[$#]/).waitFor();
  });
  afterAll(async () => {
    await stack.close();
    expect(page.problems).toEqual([]);
  });

  it("shows colours, and has its screen again after a reload without answering old queries", async () => {
    await run("PS1='> '; printf '\\033[38;2;250;200;10m%s\\033[m\\n' gold$?", "gold0");
    expect(await page.getByText("gold0").evaluate((span) => getComputedStyle(span).color)).toBe("rgb(250, 200, 10)");
    await run("printf '\\033[c'; read -rsd c; echo asked$?; read -r next; echo \"next=[$next]\"", "asked0");
    await page.reload();
    await terminals();
    await row("gold0").waitFor();
    await page.locator(".xterm").click();
    await run("typed", "next=[typed]");
    expect(await seriousFindings(page)).toEqual([]);
  });

  it("follows the column's width, and pastes without running", async () => {
    await run("was=$COLUMNS; until ((COLUMNS != was)); do echo wait$?; /bin/sleep 0.2; done; echo resized$?", /wait\d/);
    await page.setViewportSize({ width: 1020, height: 800 });
    await row(/resized\d/).waitFor();
    await page.evaluate(() => navigator.clipboard.writeText("echo one$?\x1b\necho two$?\n"));
    await page.keyboard.press("Control+Shift+V");
    await row("echo two$?").waitFor();
    expect(await row(/one\d/).count()).toBe(0);
    await run("", "two0");
  });

  it("keeps keys that would answer an approval", async () => {
    await conversation.send([call("terminal_run", { command: "touch b" }), { text: "Ok." }]);
    const { data } = await conversation.event("ApprovalRequested");
    await page.locator("[aria-keyshortcuts='Alt+Enter']").waitFor();
    await page.keyboard.press("Alt+Backspace");
    await run("echo mine$?", /mine\d/);
    expect((await conversation.get("status")).status).toBe("AWAITING_APPROVAL");
    await conversation.approve(data.callId, "DENY");
  });

  it("stops a flood on Ctrl+C, keeps several shells apart, and closes them", async () => {
    await button("New shell").click();
    await page.locator("[aria-pressed=true]", { hasText: "Shell 2" }).waitFor();
    await row(/[$#]\s*$/).waitFor();
    await run("yes", /^y\s*$/);
    await page.keyboard.press("Control+C");
    await run("echo code=$?", "code=130");
    await button("Shell 1").click();
    await row(/mine\d/).waitFor();
    await page.keyboard.press("Shift+Escape");
    expect(await page.evaluate(() => document.activeElement.textContent)).toBe("Shell 1");
    await button("Close Shell 1").click();
    await button("Shell 1").waitFor({ state: "detached" });
    await button("Shell 2").click();
    await run("echo here$?", "here0");
    await page.keyboard.type("exit\n");
    await button("Shell 2").waitFor({ state: "detached" });
  });

  it("keeps the screen of a shell that failed", async () => {
    await button("New shell").click();
    await row(/[$#]\s*$/).waitFor();
    await run("echo why$?; exit 3", "why0");
    await page.getByText("The shell exited with code 3.").waitFor();
    expect(await row("why0").isVisible()).toBe(true);
    await button(/^Close Shell/).click();
    await page.locator(".xterm").waitFor({ state: "detached" });
  });

  it("offers a viewer no shell", async () => {
    const viewer = await browser.open(`/c/${conversation.id}`, { token: await stack.createToken("viewer") });
    await terminals(viewer);
    await viewer.locator(".context-list").getByText("touch b").first().waitFor();
    expect(await viewer.getByRole("button", { name: "New shell" }).count()).toBe(0);
  });

  it("gives a touch screen the keys that it lacks, and leaves the focus in the shell", async () => {
    const own = await stack.converse(stack.folder());
    const touch = await browser.open(`/c/${own.id}`, { hasTouch: true });
    const shows = (text) => touch.locator(".xterm-rows").getByText(text).first().waitFor();
    await terminals(touch);
    await touch.getByRole("button", { name: "New shell" }).click();
    await shows(/[$#]/);
    await touch.keyboard.insertText("printf '\\033[?1h'; echo ready$?; cat -v");
    await touch.keyboard.press("Enter");
    await shows("ready0");
    for (const name of ["↑", "Esc"]) await touch.getByRole("button", { name, exact: true }).tap();
    await touch.keyboard.type("x");
    await shows("^[OA^[x");
    await touch.close();
  });
});
