import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { seriousFindings, startBrowser } from "../support/browser.ts";
import { describeWith } from "../support/requires.ts";
import { call, gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

const mcpConfig = (code) =>
  JSON.stringify({ mcpServers: { stock: { command: process.execPath, args: ["-e", code] } } });

describeWith("chromium", "project knowledge in the workbench", (chromium) => {
  let stack;
  let browser;
  let page;
  let folder;
  let conversation;
  const pane = () => page.locator("[role=tabpanel]:not([inert])");
  const tab = (name) => page.getByRole("tab", { name });
  const button = (name, scope = page) => scope.getByRole("button", { name, exact: true });
  const dialog = () => page.getByRole("dialog");
  const file = (path) => join(folder.root, path);
  beforeAll(async () => {
    stack = await startStack();
    folder = stack.folder({
      "AGENTS.md": "Prices are in cents.\n",
      ".cursor/rules/tests.mdc": "---\nglobs: src/**/*.test.ts\n---\nUse real files.\n",
      ".claude/skills/release/SKILL.md": "---\nname: release\ndescription: Cut a release\n---\nTag it.\n",
      ".claude/commands/greet.md": "---\ndescription: Greet someone\n---\nSay hello to $ARGUMENTS\n",
      ".claude/commands/help.md": "Not the built-in.\n",
      ".cursor/mcp.json": "{ broken",
      ".mcp.json": mcpConfig("process.exit(3) // \u202e"),
    });
    conversation = await stack.converse(folder, { mode: "ASK" });
    browser = await startBrowser(stack, chromium);
    page = await browser.open(`/c/${conversation.id}`);
  });
  afterAll(async () => {
    await stack.close();
    expect(page.problems).toEqual([]);
  });

  it("nests a subagent live, and answers its approval on the parent's call", async () => {
    const { hold, open } = gate();
    const write = call("terminal_run", { command: "touch tax.ts" });
    const goal = `Add the tax rate ${stack.script([write, { text: "The rate is in place.", hold }])}`;
    const turn = conversation.turn([call("subagent_run", { agent: "coding-worker", goal }), { text: "All done." }]);
    const card = page.getByRole("region", { name: "Subagent coding-worker" });
    const approval = page.getByRole("region", { name: "Approval" });
    expect(await approval.locator("pre").innerText()).toBe("touch tax.ts");
    await button("Allow once", approval).click();
    await card.getByText("The rate is in place.").waitFor();
    expect(existsSync(file("tax.ts"))).toBe(true);
    expect(await seriousFindings(page)).toEqual([]);
    open();
    await turn;
    await card.getByText("The rate is in place.").waitFor({ state: "detached" });
    await card.getByRole("link", { name: "Open the subagent's conversation" }).click();
    await page.getByRole("link", { name: "Back to the parent conversation" }).click();
    await page.getByText("All done.").waitFor();
  });

  it("offers the project's commands after the built-in ones, and finds one that was just written", async () => {
    const field = page.getByRole("textbox", { name: "Your message" });
    await field.fill("/gr");
    await page.getByRole("option", { name: "Greet someone" }).waitFor();
    await field.fill("/hel");
    await page.getByRole("option", { name: "Show commands and keys" }).waitFor();
    await expect.poll(() => page.getByRole("option", { name: "/help" }).count()).toBe(1);
    writeFileSync(file(".claude/commands/fresh.md"), "Just written for $ARGUMENTS\n");
    await field.fill(`/fresh ${stack.script([{ text: "Expanded." }])}`);
    await field.press("Enter");
    await page.getByText("Expanded.").waitFor();
    expect(conversation.events.findLast(({ type }) => type === "MessageSent").data.text).toContain("Just written for");
  });

  it("shows what was found, and gives consent only to the definition that was shown", async () => {
    await tab("Project needs attention").click();
    for (const text of ["Always on", "src/**/*.test.ts", "Cut a release", "/greet"]) {
      await pane().getByText(text, { exact: true }).waitFor();
    }
    await button(".cursor/mcp.json", pane()).waitFor();
    await button("Review").waitFor();
    expect(await seriousFindings(page)).toEqual([]);
    await button("Review").click();
    expect(await dialog().locator("pre").innerText()).toMatch(/process\.exit\(3\).*(<U\+202E>|\\u202e)/i);
    writeFileSync(file(".mcp.json"), mcpConfig("process.exit(4)"));
    await button("Trust and start").click();
    await dialog().getByRole("alert").waitFor();
    await button("Cancel").click();
    await pane().getByText("process.exit(4)").waitFor();
    await button("Review").click();
    await button("Trust and start").click();
    await pane().getByText("Failed", { exact: true }).waitFor();
    await button("Stop trusting").click();
    await pane().getByText("Not trusted").waitFor();
    await button("AGENTS.md", pane()).click();
    await pane().getByText("Prices are in cents.").waitFor();
  });

  it("pins a key, and keeps a half-written note through a reload", async () => {
    await tab("Files").click();
    await button("Notes").click();
    await button("Pin a key", pane()).click();
    await dialog().getByLabel("Key").fill("manual:shop");
    await button("Write the file").click();
    await button("New note").click();
    expect(JSON.parse(readFileSync(file(".anima/project.json"), "utf8")).stable_key).toBe("manual:shop");
    await dialog().getByLabel("Title").fill("Checkout");
    await dialog().getByLabel("Content").fill("Totals are **rounded** last.");
    await page.reload();
    await button("Checkout Unsaved").click();
    await button("Save").click();
    await button("Checkout").click();
    await pane().locator("strong", { hasText: "rounded" }).waitFor();
  });

  it("follows the agent's notes, and searches, edits and deletes them", async () => {
    await conversation.mutate("configureConversation", "mode: AUTO");
    await conversation.turn([call("note_create", { title: "Shipping", content: "By weight." }), { text: "Noted." }]);
    await button("Shipping").waitFor();
    await button("Rename the World").click();
    await dialog().getByLabel("Title").fill("The shop");
    await button("Rename").click();
    await pane().getByText("The shop").waitFor();
    expect(await seriousFindings(page)).toEqual([]);
    await pane().getByRole("searchbox").fill("WEIGHT");
    await button("Checkout").waitFor({ state: "detached" });
    await button("Edit note").click();
    await dialog().getByLabel("Title").fill("Delivery");
    await button("Save").click();
    await button("Delivery").waitFor();
    await button("Delete note").click();
    await button("Delete", dialog()).click();
    await pane().getByText("Nothing found").waitFor();
  });

  it("asks before another folder joins the World, and names a broken project.json", async () => {
    const other = stack.folder({ ".anima/project.json": "{" });
    await page.goto(`${stack.url}/c/${(await stack.converse(other)).id}`);
    await tab("Project needs attention").click();
    await button(".anima/project.json", pane()).waitFor();
    writeFileSync(join(other.root, ".anima/project.json"), readFileSync(file(".anima/project.json")));
    await button("Read the project again").click();
    await button("Join this World", pane()).click();
    await pane().getByText("The shop", { exact: true }).waitFor();
  });

  it("saves the user's preferences, and lists the built-ins", async () => {
    await page.goto(`${stack.url}/settings/knowledge`);
    await page.getByLabel("Your preferences").fill("Answer briefly.");
    await button("Save").click();
    await page.getByText("Preferences saved").waitFor();
    expect((await stack.gql("{ preferences }")).preferences).toBe("Answer briefly.");
    await page.getByText("coding-explorer").waitFor();
    expect(await seriousFindings(page)).toEqual([]);
  });
});
