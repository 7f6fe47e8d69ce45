import { readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { seriousFindings, startBrowser } from "../support/browser.ts";
import { describeWith } from "../support/requires.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

const CART = "export function total(prices: number[]) {\n  return prices.length;\n}\n";
const numbered = (count, line) => Array.from({ length: count }, (_, index) => line(index + 1));

describeWith("chromium", "the Context column", (chromium) => {
  let stack;
  let browser;
  let page;
  let folder;
  let conversation;
  const sent = [];
  const column = (on = page) => on.getByRole("complementary", { name: "Context" });
  const pane = (on = page) => column(on).locator("[role=tabpanel]:not([inert])");
  const tab = (name, on = page) => column(on).getByRole("tab", { name }).click();
  const entry = (name) => pane().getByRole("treeitem", { name });
  const button = (name) => pane().getByRole("button", { name, exact: true });
  const file = (path) => join(folder.root, path);
  async function search(text) {
    await tab("Files");
    await pane().getByRole("textbox").fill(text);
  }
  beforeAll(async () => {
    stack = await startStack();
    folder = stack.repository({
      ".gitignore": "many/\n",
      ".env": "KEY=hidden\n",
      "logo.bin": "\0\0\0\x01",
      "src/Cart.ts": CART,
      "src/huge.ts": numbered(20_000, (n) => `export const value${n} = "line ${n}";\n`).join(""),
      ...Object.fromEntries(numbered(10_000, (n) => [`many/${String(n).padStart(5, "0")}.txt`, ""])),
    });
    symlinkSync(join(stack.folder({ "note.txt": "outside" }).root, "note.txt"), file("elsewhere"));
    conversation = await stack.converse(folder);
    browser = await startBrowser(stack, chromium);
    page = await browser.open(`/c/${conversation.id}`);
    page.on("websocket", (socket) => socket.on("framesent", ({ payload }) => sent.push(payload)));
    await column().waitFor();
    await page.reload();
  });
  afterAll(async () => {
    await stack.close();
    expect(page.problems).toEqual([]);
  });

  it("walks a 10,000-entry folder by keyboard, rendering only what shows", async () => {
    await pane().getByRole("tree").focus();
    await page.keyboard.press("ArrowRight");
    await entry("00001.txt").waitFor();
    await expect.poll(() => entry("many").getAttribute("title")).toBe("many (ignored)");
    await page.keyboard.press("End");
    await entry("10000.txt").waitFor();
    expect(await pane().getByRole("treeitem").count()).toBeLessThan(80);
    for (const key of ["Home", "ArrowLeft", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    await entry("Cart.ts").waitFor();
    await expect.poll(() => entry("00001.txt").count()).toBe(0);
  });

  it("marks the agent's edits and keeps folders open, without fetching the history", async () => {
    await conversation.turn([
      call("file_read", { path: "src/Cart.ts" }),
      call("file_patch", { path: "src/Cart.ts", old_string: "length", new_string: "reduce((a, b) => a + b, 0)" }),
      call("file_write", { path: "src/tax.ts", content: "export const TAX = 0.2;\n" }),
      call("terminal_run", { command: "printf '\\033[31m<b>red</b>\\033[0m\\n'; touch made.txt; exit 3" }),
      { text: "See `src/Cart.ts:2`." },
    ]);
    await entry("tax.ts changed by the agent").waitFor();
    await entry("made.txt").waitFor();
    await expect.poll(() => entry("changed by the agent").allInnerTexts()).toEqual(["src", "Cart.ts", "tax.ts"]);
    expect(sent.filter((frame) => frame.includes("outpostExec"))).not.toEqual([]);
    expect(sent.filter((frame) => frame.includes(" events("))).toEqual([]);
    expect(await seriousFindings(page)).toEqual([]);
  });

  it("finds names in any case, and opens a hit far down a huge file, from where it reads both ways", async () => {
    await search("cart.");
    await pane().getByRole("option", { name: "Cart.ts" }).waitFor();
    await search("value1765");
    await pane().getByRole("option", { name: "value17654" }).waitFor();
    expect(await seriousFindings(page)).toEqual([]);
    await pane().getByRole("option", { name: "value17654" }).click();
    const marked = pane().locator("[aria-current=location]");
    await marked.locator("code span").first().waitFor();
    expect(await marked.innerText()).toBe('export const value17654 = "line 17654";');
    await expect.poll(async () => Math.abs((await marked.boundingBox()).y - 490)).toBeLessThan(60);
    await pane().getByRole("region").press("Home");
    await pane().getByText('"line 1"').waitFor();
    await pane().getByRole("region").press("End");
    await pane().getByText('"line 20000"').waitFor();
    expect(await seriousFindings(page)).toEqual([]);
    writeFileSync(file("src/huge.ts"), "// short now\n");
    await button("Refresh").click();
    await pane().getByText("// short now").waitFor();
  });

  it("says why a file is not shown", async () => {
    await search("");
    await entry("made.txt").waitFor();
    rmSync(file("made.txt"));
    const reasons = { "logo.bin": "binary file", elsewhere: "cannot be shown", "made.txt": "does not exist" };
    for (const [name, reason] of Object.entries(reasons)) {
      await tab("Files");
      await entry(name).click();
      await pane().getByText(reason).waitFor();
    }
    await conversation.mutate("configureConversation", "mode: ASK");
    await tab("Files");
    await entry(".env").click();
    await pane().getByText("It may hold secrets").waitFor();
    await conversation.mutate("configureConversation", "mode: AUTO");
  });

  it("shows each command's output as plain text, live, with its exit code", async () => {
    await tab("Terminals");
    await pane()
      .getByRole("button", { name: /exit 3$/ })
      .waitFor();
    expect(await pane().locator("pre").innerText()).toContain("\n<b>red</b>\n");
    const command = "echo $((6 * 7)) so far; until [ -e go ]; do sleep 0.05; done";
    const turn = conversation.turn([call("terminal_run", { command }), { text: "Done." }]);
    await pane().getByText("42 so far").waitFor();
    await pane()
      .getByRole("button", { name: /running$/ })
      .waitFor();
    writeFileSync(file("go"), "");
    await turn;
    await pane()
      .getByRole("button", { name: /exit 0$/ })
      .waitFor();
  });

  it("undoes and redoes a turn, unless a file has changed since; Preview and the marks follow", async () => {
    await tab("Files");
    await entry("Cart.ts").click();
    await pane().getByText("reduce").waitFor();
    await tab("Changes");
    await button("Agent's edits").click();
    await pane().getByText("2 files changed").waitFor();
    await pane().getByText("reduce").waitFor();
    const dialog = page.getByRole("dialog");
    const edited = readFileSync(file("src/Cart.ts"), "utf8");
    writeFileSync(file("src/Cart.ts"), "mine\n");
    await button("Undo").click();
    expect(await dialog.getByRole("alert").innerText()).toContain("src/Cart.ts");
    await expect.poll(() => dialog.getByRole("button", { name: "Undo" }).isDisabled()).toBe(true);
    await page.keyboard.press("Escape");
    writeFileSync(file("src/Cart.ts"), edited);
    await button("Undo").click();
    await dialog.getByText("Delete src/tax.ts").waitFor();
    await dialog.getByText("touch made.txt").waitFor();
    await dialog.getByRole("button", { name: "Undo" }).click();
    await pane()
      .getByRole("button", { name: /tax.ts src undone/ })
      .waitFor();
    expect(readFileSync(file("src/Cart.ts"), "utf8")).toBe(CART);
    await tab("Preview");
    await pane().getByText("length").waitFor();
    await tab("Files");
    await entry("tax.ts").waitFor({ state: "detached" });
    await entry("changed by the agent").first().waitFor({ state: "detached" });
    await tab("Changes");
    await button("Redo").click();
    await pane().getByText("2 files changed").waitFor();
    expect(readFileSync(file("src/Cart.ts"), "utf8")).toBe(edited);
    expect(await seriousFindings(page)).toEqual([]);
  });

  it("opens to follow a link, and comes back on the tab that was left", async () => {
    await page.keyboard.press("Control+.");
    await column().waitFor({ state: "detached" });
    await page.getByRole("button", { name: "src/Cart.ts:2" }).click();
    await pane().locator("[aria-current=location]").getByText("reduce").waitFor();
    await column().getByRole("tab", { name: "Preview" }).press("End");
    await page.keyboard.press("ArrowLeft");
    await page.keyboard.press("Control+.");
    await page.keyboard.press("Control+.");
    await pane().getByText("2 files changed").waitFor();
  });

  it("shows the changes of the timeline's moment", async () => {
    const timeline = page.getByRole("button", { name: "Timeline", exact: true });
    await timeline.click();
    await page.getByRole("slider").fill(String(conversation.events.find(({ data }) => data.edits).pos));
    await pane().getByText("1 file changed").waitFor();
    await expect.poll(() => button("Undo").count()).toBe(0);
    await timeline.click();
    await pane().getByText("2 files changed").waitFor();
  });

  it("resizes by mouse and keyboard, and waits out an offline outpost", async () => {
    const { x } = await column().boundingBox();
    await page.mouse.move(x, 400);
    await page.mouse.down();
    await page.mouse.move(x - 100, 400);
    await page.mouse.up();
    await column().getByRole("separator").press("ArrowRight");
    await expect.poll(() => column().boundingBox()).toMatchObject({ width: 496 });
    await tab("Files");
    await stack.probe.stop();
    await pane().getByText("is offline").waitFor();
    stack.probe = await stack.startProbe();
    await entry("tax.ts").waitFor();
  });

  it("gives a viewer on a phone the changes, but neither files nor undo", async () => {
    const token = await stack.createToken("viewer");
    const phone = await browser.open(`/c/${conversation.id}`, { token, viewport: { width: 390, height: 800 } });
    await phone.getByRole("button", { name: /^Context/ }).click();
    await pane(phone).getByText("A viewer cannot read").waitFor();
    await tab("Changes", phone);
    await pane(phone).getByText("2 files changed").waitFor();
    expect(await pane(phone).getByRole("button", { name: "Undo" }).count()).toBe(0);
    await expect.poll(() => column(phone).boundingBox()).toMatchObject({ width: 390 });
    await phone.getByRole("button", { name: "Back to the conversation" }).click();
    await column(phone).waitFor({ state: "detached" });
    expect(phone.problems).toEqual([]);
    await phone.close();
  });

  it("explains a conversation without a workspace, and has a Debug tab only when asked", async () => {
    await expect
      .poll(() => column().getByRole("tab").allInnerTexts())
      .toEqual(["Files", "Preview", "Terminals", "Changes", "Project"]);
    await page.evaluate(() => localStorage.setItem("anima:debug-panel", "true"));
    await page.goto(`${stack.url}/c/${(await stack.converse()).id}`);
    await pane().getByText("No workspace").waitFor();
    await tab("Debug");
    await pane().getByText("No workspace").waitFor({ state: "detached" });
  });
});
