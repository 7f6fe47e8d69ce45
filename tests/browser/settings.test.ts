import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { afterAll, beforeAll, expect, it } from "vitest";
import { seriousFindings, startBrowser } from "../support/browser.ts";
import { binary } from "../support/build.ts";
import { describeWith } from "../support/requires.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

describeWith("chromium", "settings", (chromium) => {
  let stack;
  let page;
  beforeAll(async () => {
    stack = await startStack({ probe: false, habitatEnv: { ANIMA_MODEL: "" } });
    page = await (await startBrowser(stack, chromium)).open("/", { viewport: { width: 1100, height: 720 } });
  });
  afterAll(() => stack.close());

  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const section = (name) => page.getByRole("link", { name, exact: true }).click();
  async function expectSound() {
    expect([...page.problems, ...(await seriousFindings(page))]).toEqual([]);
  }

  it("sets up a model on the first screen", async () => {
    await press("Other OpenAI-compatible");
    await page.getByLabel("Base URL").fill(stack.model.baseUrl.replace("/v1", ""));
    await page.getByLabel("API key").fill("sk-from-the-form");
    await page.getByLabel("Model", { exact: true }).fill("scripted");
    await press("Test");
    await page.getByText("usually ends in /v1").waitFor();
    await page.getByLabel("Base URL").fill(stack.model.baseUrl);
    await page.getByLabel("Model", { exact: true }).focus();
    await page.locator("datalist option[value=scripted]").waitFor({ state: "attached" });
    await press("Test");
    await page.getByText("The model answered").waitFor();
    await expectSound();
    await press("Save");
    await page.getByText("What shall we work on?").waitFor();
    await page.goto(`${stack.url}/settings/models`);
    await page.getByText("key saved").waitFor();
    await expectSound();
  });

  it("shows a command that attaches a machine", async () => {
    await section("Outposts");
    await press("Attach a machine");
    await press("Create token");
    const command = await page.getByText("ANIMA_TOKEN=").textContent();
    await page.getByText("loopback address").waitFor();
    await expectSound();
    await press("Done");
    const bin = stack.folder({ "anima-probe": `#!/bin/sh\nexec node '${binary("anima-probe")}' "$@"\n` });
    chmodSync(bin.path("anima-probe"), 0o755);
    const env = stack.envOf("other");
    const shell = spawn("sh", { env: { ...env, PATH: `${bin.root}:${env.PATH}` }, detached: true });
    const closed = once(shell, "close");
    stack.onClose(() => process.kill(-shell.pid) && closed);
    shell.stdin.end(command);
    const [line] = await once(shell.stdout.setEncoding("utf8"), "data");
    shell.stdout.resume();
    stack.probe = { instanceId: /attached as (\S+)/.exec(line)[1] };
    await page.getByText("Online", { exact: true }).waitFor();
  });

  it("revokes a grant and a token", async () => {
    const conversation = await stack.converse(stack.folder(), { mode: "ASK" });
    await conversation.send([call("terminal_run", { command: "touch made" })]);
    await conversation.approve((await conversation.event("ApprovalRequested")).data.callId, "ALWAYS");
    await section("Grants");
    await press("Revoke");
    await page.getByText("Nothing is always allowed").waitFor();
    await section("Tokens");
    await press("Revoke outpost");
    await press("Revoke");
    await page.getByRole("button", { name: "Revoke outpost", exact: true }).waitFor({ state: "detached" });
    await expectSound();
  });

  it("changes the theme on a phone, and signs out", async () => {
    await page.setViewportSize({ width: 390, height: 720 });
    await section("General");
    await page.getByLabel("Theme").selectOption("light");
    await expect.poll(() => page.locator("html").getAttribute("data-theme")).toBe("light");
    await expectSound();
    await press("Sign out");
    await page.getByLabel("Theme").waitFor({ state: "detached" });
    expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(stack.token);
  });
});
