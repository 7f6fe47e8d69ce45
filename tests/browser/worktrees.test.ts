import { existsSync } from "node:fs";
import { afterAll, beforeAll, expect, it } from "vitest";
import { seriousFindings, startBrowser } from "../support/browser.ts";
import { makeFolder } from "../support/repository.ts";
import { describeWith } from "../support/requires.ts";
import { startStack } from "../support/stack.ts";

describeWith("chromium", "worktrees in the workbench", (chromium) => {
  let stack;
  let page;
  const dialog = () => page.getByRole("dialog");
  const button = (name, scope = page) => scope.getByRole("button", { name });
  const composer = () => page.getByRole("region", { name: "Composer" });
  async function enter(text) {
    await composer().locator("textarea").fill(text);
    await page.keyboard.press("Enter");
  }
  beforeAll(async () => {
    stack = await startStack();
    await stack.converse(stack.folder({}, "notes"));
    await stack.converse(stack.repository({ "a.txt": "one\n", ".gitignore": ".env\n" }, "shop"));
    page = await (await startBrowser(stack, chromium)).open();
  });
  afterAll(() => stack?.close());

  it("starts in a worktree, and removes it only with the list that is on show", async () => {
    await button("New Agent").click();
    await dialog().getByRole("checkbox", { name: "In a new git worktree" }).check();
    await button(/^notes/, dialog()).click();
    await dialog().getByText("is not in a git repository").waitFor();
    await button(/^shop/, dialog()).click();
    await page.waitForURL(/\/c\//);
    const conversation = stack.conversation(page.url().split("/").at(-1));
    const { branch, path } = (await conversation.get("worktree { branch path }")).worktree;
    const group = page.getByRole("region", { name: "shop" });
    await group.getByText(branch.slice(-8)).waitFor();
    await expect.poll(() => group.getByRole("link").count()).toBe(2);

    await enter("/worktree");
    await dialog().getByText("Nothing would be lost").waitFor();
    const folder = makeFolder(path);
    folder.git("commit", "--allow-empty", "-qm", "Fix the <b>cart</b>");
    for (const name of ["a.txt", ".env", "src/cart.ts"]) folder.write(name, "precious");
    await button("Remove worktree").click();
    await dialog().getByText("nothing was removed").waitFor();
    await expect.poll(() => dialog().innerText()).toMatch(/a\.txt.*src\/cart\.ts.*\.env.*Fix the <b>cart<\/b>/s);
    expect(await seriousFindings(page)).toEqual([]);
    await page.keyboard.press("Escape");
    expect(folder.read("a.txt")).toBe("precious");

    const row = group.getByRole("listitem").filter({ hasText: branch.slice(-8) });
    await row.hover();
    await button("Delete", row).click();
    await dialog().getByText("Its worktree stays, because it holds work: Uncommitted changes (1)").waitFor();
    await expect.poll(() => dialog().innerText()).toContain(path);
    await page.keyboard.press("Escape");

    await button(branch).click();
    await button("Discard and remove").click();
    await dialog().waitFor({ state: "detached" });
    await page.getByText(`${branch} · removed`).waitFor();
    await group.getByText(branch.slice(-8)).waitFor({ state: "detached" });
    expect(existsSync(path)).toBe(false);
    await enter("Go on");
    await composer().getByText("was removed").waitFor();
    await expect.poll(() => composer().locator("textarea").inputValue()).toBe("Go on");
    await page.getByRole("tabpanel").getByText("was removed").waitFor();
    expect(page.problems).toEqual([]);
  });
});
