import { chmodSync, rmSync } from "node:fs";
import { afterAll, beforeAll, expect, it } from "vitest";
import { seriousFindings, startBrowser } from "../support/browser.ts";
import { describeWith } from "../support/requires.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

describeWith("chromium", "review, commit and push", (chromium) => {
  let stack;
  let page;
  let repo;
  let remote;
  let conversation;
  const pane = () => page.locator("[role=tabpanel]:not([inert])");
  const button = (name) => pane().getByRole("button", { name, exact: true });
  const row = (name) => pane().getByRole("option", { name });
  const message = () => pane().getByRole("textbox", { name: "Commit message" });
  const sees = (text) => pane().getByText(text).first().waitFor();
  const tab = (name) => page.getByRole("tab", { name }).click();
  const refocus = () => page.evaluate(() => window.dispatchEvent(new Event("focus")));
  beforeAll(async () => {
    stack = await startStack();
    repo = stack.repository({ "src/cart.ts": "export const total = 1;\n", "old.txt": "old\n" });
    remote = stack.folder();
    remote.git("init", "-q", "--bare", "-b", "main");
    repo.git("remote", "add", "origin", remote.root);
    repo.git("config", "user.name", "Ada");
    repo.git("config", "user.email", "ada@example.invalid");
    conversation = await stack.converse(repo);
    page = await (await startBrowser(stack, chromium)).open(`/c/${conversation.id}`);
    await tab("Changes");
  });
  afterAll(async () => {
    await stack.close();
    expect(page.problems).toEqual([]);
  });

  it("follows the agent's edits and commands, and the user's own when the window or tab comes back", async () => {
    await sees("Nothing to commit");
    await conversation.turn([
      call("file_write", { path: "src/tax.ts", content: "export const TAX = 0.2;\n" }),
      call("terminal_run", { command: "echo 'export const total = 42;' > src/cart.ts; rm old.txt" }),
      { text: "Done." },
    ]);
    await row("old.txt deleted").waitFor();
    await row("cart.ts").click();
    await sees("total = 42");
    repo.write("src/cart.ts", "export const total = 43;\n");
    await refocus();
    await sees("total = 43");
    await tab("Files");
    repo.write(".env", "KEY=1\n");
    await tab("Changes");
    await row(".env secret?").waitFor();
    await expect.poll(() => button("Undo").isEnabled()).toBe(true);
  });

  it("picks by keyboard, suggests a message, and keeps both when a hook fails", async () => {
    expect(await button("Commit").isDisabled()).toBe(true);
    await pane().getByRole("listbox").focus();
    for (const key of ["Space", "End", "Space"]) await page.keyboard.press(key);
    await sees("TAX = 0.2");
    stack.model.aside = () => ({ text: "Add tax" });
    await button("Suggest").click();
    await expect.poll(() => message().inputValue()).toBe("Add tax");
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\necho '# lint: <b>*no*</b>'; exit 1\n");
    chmodSync(repo.path(".git/hooks/pre-commit"), 0o755);
    await message().fill("Add tax to the cart");
    await message().press("Control+Enter");
    await pane().getByRole("alert").getByText("# lint: <b>*no*</b>").waitFor();
    await page.getByRole("main").getByText("The commit failed.").first().click();
    await page.locator(".thread-listed").getByText("# lint: <b>*no*</b>").waitFor();
    expect(await seriousFindings(page)).toEqual([]);
    rmSync(repo.path(".git/hooks/pre-commit"));
    await button("Commit 2 files").click();
    await sees("0 of 2 picked");
    await expect.poll(() => message().inputValue()).toBe("");
    expect(repo.git("show", "--format=%s", "--name-only")).toBe("Add tax to the cart\n\nsrc/cart.ts\nsrc/tax.ts\n");
  });

  it("pushes, and shows a rejection as git said it", async () => {
    await button("Push").click();
    await sees("Pushed main to origin.");
    expect(remote.git("rev-parse", "main")).toBe(repo.git("rev-parse", "main"));
    repo.git("commit", "-q", "--amend", "-m", "Rewritten");
    await button("Push").click();
    await sees("! [rejected]");
    await sees("1 ahead · 1 behind · origin/main");
  });

  it("renders only what shows of a long list and a huge diff, and keeps the message over a reload", async () => {
    for (let index = 0; index < 500; index++) repo.write(`many/${index}.txt`, "x\n");
    repo.write("z.txt", "a line\n".repeat(100_000));
    await message().fill("Half written");
    await page.reload();
    await tab("Changes");
    await pane().getByRole("checkbox", { name: "Pick all files" }).check();
    await sees("May hold secrets: .env");
    await expect.poll(() => message().inputValue()).toBe("Half written");
    await pane().getByRole("listbox").press("End");
    await sees("Only the first 256 KiB");
    expect(await pane().getByRole("option").count()).toBeLessThan(60);
    await expect.poll(() => pane().locator(".diff-row").count()).toBe(200);
  });

  it("shows the agent's edits where there is no repository", async () => {
    await page.goto(`${stack.url}/c/${(await stack.converse(stack.folder())).id}`);
    await tab("Changes");
    await sees("No changes yet");
    await button("Git").click();
    await sees("Not a git repository");
  });
});
