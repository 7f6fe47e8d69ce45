import { existsSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { seriousFindings, startBrowser } from "../support/browser.ts";
import { describeWith } from "../support/requires.ts";
import { call, gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

const EVERYTHING = resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
const PIXEL =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

describeWith("chromium", "journeys through the whole workbench", (chromium) => {
  let stack;
  let browser;
  let page;
  const main = () => page.getByRole("main");
  const box = () => page.getByRole("textbox", { name: "Your message" });
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  const sees = (text, within = main()) => within.getByText(text).first().waitFor();
  async function enter(text) {
    await box().fill(text);
    await box().press("Enter");
    await expect.poll(() => box().inputValue()).toBe("");
  }
  async function visit(files, input) {
    const folder = stack.repository(files);
    const conversation = await stack.converse(folder, input);
    await page.goto(`${stack.url}/c/${conversation.id}`);
    return { folder, conversation };
  }
  beforeAll(async () => {
    stack = await startStack();
    browser = await startBrowser(stack, chromium);
    page = await browser.open("/", { viewport: { width: 1280, height: 760 } });
  });
  afterAll(async () => {
    await stack.close();
    expect(page.problems).toEqual([]);
  });

  it("denies with a reason, allows always, and shows a command's output as it comes", async () => {
    const { folder, conversation } = await visit({ "a.txt": "" }, { mode: "ASK" });
    const run = (command) => call("terminal_run", { command });
    await conversation.send([run("touch no"), run("touch yes"), run("touch yes"), { text: "Touched." }]);
    await page.getByLabel("Or deny").fill("not that one");
    await page.keyboard.press("Enter");
    await sees("touch yes", page.getByRole("region", { name: "Approval" }));
    await button("Always").click();
    await sees("Touched.");
    expect(["no", "yes"].map((name) => existsSync(folder.path(name)))).toEqual([false, true]);
    await sees("yes", page.getByRole("tabpanel"));
    await enter("/mode auto");
    await enter(stack.script([run("echo $((6*7))-so-far; tail -f a.txt")]));
    await sees("42-so-far");
    await page.getByRole("tab", { name: "Terminals" }).click();
    await sees("42-so-far", page.getByRole("tabpanel"));
    await button("Stop").click();
    await sees("Stopped.");
  });

  it("shows moves, deletions and binary files, undoes and redoes them, and replays them", async () => {
    const { folder, conversation } = await visit({ "a.txt": "one\n", "b.txt": "two\n", "c.bin": "\0\x01\x02" });
    await conversation.turn([
      call("file_move", { path: "a.txt", to: "docs/a.txt" }),
      call("file_move", { path: "b.txt" }),
      call("file_move", { path: "c.bin" }),
      call("file_write", { path: "new.txt", content: "fresh\n" }),
      { text: "Tidied." },
    ]);
    await page.getByRole("tab", { name: "Changes" }).click();
    await sees("c.bin", page.getByRole("tabpanel"));
    expect(await seriousFindings(page)).toEqual([]);
    await enter("/undo");
    await sees("Undid the edits");
    expect(folder.read("b.txt")).toBe("two\n");
    await enter("/redo");
    await sees("Redid the edits");
    await button("Timeline").click();
    await page.getByRole("slider").fill(`${(await conversation.event("ToolCallCompleted")).pos}`);
    await page.getByRole("tabpanel").getByText("c.bin").waitFor({ state: "hidden" });
    await sees("a.txt", page.getByRole("tabpanel"));
    await expect.poll(() => main().getByText("Tidied.").count()).toBe(0);
    await button("Back to the present").click();
    writeFileSync(folder.path("new.txt"), "mine\n");
    await page.locator(".thread-user").hover();
    await button("Edit and rewind").click();
    await sees("have changed since", page.getByRole("dialog"));
    await expect.poll(() => button("Rewind").isDisabled()).toBe(true);
  });

  it("folds an abandoned answer, and runs the commands that change the thread", async () => {
    const { conversation } = await visit({});
    await enter(stack.script([{ text: "Half a", drop: true, times: 1, next: { text: "A whole answer." } }]));
    await conversation.event("TurnEnded");
    await button("Abandoned answer").click();
    await sees("Half a");
    await enter("/retry");
    await conversation.event("TurnEnded", (await conversation.event("TurnEnded")).pos + 1);
    await conversation.turn([{ text: "More." }]);
    const { hold, open } = gate();
    const { aside } = stack.model;
    stack.model.aside = () => ({ text: "The summary.", hold });
    await enter("/compact");
    await sees("Compacting the history");
    open();
    await sees("were summarised");
    stack.model.aside = aside;
    await enter("/model default");
    await enter("/mcp");
    await sees("no MCP servers", page);
    await enter("/help");
    await sees("/compact", page.getByRole("dialog"));
    await page.keyboard.press("Escape");
    await enter("/fork");
    await sees("Forked from");
    await box().fill("/join");
    await box().press("Enter");
    await sees("no World to join");
  });

  it("edits a message with its images", async () => {
    const { conversation } = await visit({});
    const buffer = Buffer.from(PIXEL.split(",")[1], "base64");
    await page.locator("input[type=file]").setInputFiles({ name: "a.png", mimeType: "image/png", buffer });
    await page.getByAltText("Attachment 1").waitFor();
    await enter("What is this?");
    await conversation.event("TurnEnded");
    await page.locator(".thread-user").hover();
    await button("Edit and rewind").click();
    await button("Rewind").click();
    await page.getByAltText("Attachment 1").waitFor();
    await expect.poll(() => box().inputValue()).toBe("What is this?");
    await enter("And this?");
    expect((await conversation.until(({ data }) => data.text === "And this?")).data.images).toHaveLength(1);
  });

  it("starts an MCP server with the input that it asks for", async () => {
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the file format's own placeholder
    const all = { command: process.execPath, args: [EVERYTHING], env: { KEY: "${input:key}" } };
    const inputs = [{ id: "key", type: "promptString", description: "Service key", password: true }];
    await visit({ ".vscode/mcp.json": JSON.stringify({ servers: { all }, inputs }) });
    await page.getByRole("tab", { name: "Project" }).click();
    await button("Review").click();
    await page.getByLabel("Service key").fill("typed-once");
    await button("Trust and start").click();
    await sees("Ready", page.getByRole("tabpanel"));
    await enter("/mcp");
    await sees("all (ready", page);
    await enter(stack.script([call("toolset_load", {}), call("mcp_all_echo", { message: "hi" }), { text: "Echoed." }]));
    await sees("Echoed.");
    await main().locator(".thread-line", { hasText: "all_echo" }).getByRole("button").click();
    await sees("Echo: hi");
  });

  it("takes a project's command as the first message, and keeps a mistyped one", async () => {
    await visit({ ".claude/commands/greet.md": "Say hello to $ARGUMENTS\n" });
    await page.goto(stack.url);
    await box().fill("/ini");
    await page.getByRole("option", { name: "/init" }).waitFor();
    await enter("/greet everyone");
    await sees("Say hello to everyone");
    await page.goto(stack.url);
    await box().fill("/gret everyone");
    await box().press("Enter");
    await sees("There is no command /gret");
    await expect.poll(() => box().inputValue()).toBe("/gret everyone");
  });

  it("shows a viewer an approval and a notice in Chinese, with nothing to change", async () => {
    const conversation = await stack.converse(stack.folder(), { mode: "ASK" });
    await conversation.send([call("terminal_run", { command: "make" })]);
    const viewer = await browser.open(`/c/${conversation.id}`, {
      token: await stack.createToken("viewer"),
      locale: "zh-CN",
    });
    await sees("此命令需要批准。", viewer);
    expect(await viewer.getByRole("region", { name: "审批" }).getByRole("button").count()).toBe(0);
    await conversation.mutate("cancelTurn");
    await sees("已停止。", viewer);
    await viewer.goto(`${stack.url}/settings/knowledge`);
    expect(await viewer.getByRole("textbox", { name: "你的偏好" }).isEditable()).toBe(false);
    expect(viewer.problems).toEqual([]);
    await viewer.close();
  });

  it("keeps the place to start in while others are used and its outpost goes away", async () => {
    const { folder, conversation } = await visit({ "a.txt": "" });
    await page.goto(stack.url);
    const chosen = () => page.getByLabel("Start in").inputValue();
    const key = `${stack.probe.instanceId}:${folder.root}`;
    await expect.poll(chosen).toBe(key);
    await stack.converse(stack.folder({}, "newer"));
    await page.getByRole("option", { name: "newer" }).waitFor({ state: "attached" });
    expect(await chosen()).toBe(key);
    await stack.probe.stop();
    await sees("is offline");
    expect(await chosen()).toBe(key);
    await page.goto(`${stack.url}/c/${conversation.id}`);
    await enter(stack.script([call("file_read", { path: "a.txt" }), { text: "Read it." }]));
    await sees("to come back");
    stack.probe = await stack.startProbe();
    await sees("Read it.");
  });
});
