import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { fakeServer } from "../lsp/support.ts";
import { seriousFindings, startBrowser } from "../support/browser.ts";
import { describeWith } from "../support/requires.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

describeWith("chromium", "language servers in the thread", (chromium) => {
  it("are offered in ask mode, and their findings follow the edit", async () => {
    const stack = await startStack({ probe: false });
    onTestFinished(() => stack.close());
    mkdirSync(stack.home("laptop"), { recursive: true });
    const config = { diagnosticsSeconds: 50, languageServers: { fake: fakeServer(stack.root) } };
    writeFileSync(join(stack.home("laptop"), "probe.json"), JSON.stringify(config));
    stack.probe = await stack.startProbe({ env: { ANIMA_LANGUAGE_SERVERS: "" } });
    const chat = await stack.converse(stack.repository({ "a.fake": "one\ntwo\n" }), { mode: "ASK" });
    const page = await (await startBrowser(stack, chromium)).open(`/c/${chat.id}`);
    await chat.send([
      call("file_patch", { path: "a.fake", old_string: "one", new_string: "1" }),
      call("toolset_load", { toolsets: ["lsp"] }),
      call("lsp_diagnostics", { path: "a.fake" }),
      call("file_patch", { path: "a.fake", old_string: "two", new_string: "BAD <b>two</b>" }),
    ]);
    await page.getByText("The fake language server can check each edit").waitFor();
    await page.getByRole("button", { name: /once/i }).click();
    const problems = page.getByRole("region", { name: "Language server" });
    await problems.getByRole("button", { name: "a.fake:2:1:" }).waitFor();
    await expect.poll(() => problems.textContent()).toContain("error: BAD <b>two</b>");
    expect(await page.getByText("lsp_diagnostics", { exact: true }).count()).toBe(0);
    expect([await seriousFindings(page), page.problems]).toEqual([[], []]);
  });
});
