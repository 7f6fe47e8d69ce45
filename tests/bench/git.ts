import { startBrowser } from "../support/browser.ts";
import { findProgram } from "../support/requires.ts";
import { startStack } from "../support/stack.ts";
import { report, sourcePath, timed } from "./measure.ts";
import { reportLongestTask } from "./workbench.ts";

const FILES = 10_000;
const lines = (word) => Array.from({ length: 100_000 }, (_, at) => `export const ${word}${at} = ${at};\n`).join("");

export async function run() {
  const stack = await startStack();
  try {
    const paths = Array.from({ length: FILES - 1 }, (_, index) => sourcePath(index));
    const tracked = paths.slice(0, FILES / 2).map((path) => [path, "old\n"]);
    const repo = stack.repository({ ...Object.fromEntries(tracked), "z.ts": lines("old") });
    repo.git("config", "user.name", "Bench");
    repo.git("config", "user.email", "bench@example.invalid");
    repo.git("config", "gc.auto", "0");
    for (const path of paths) repo.write(path, `// ${path}\n`);
    repo.write("z.ts", lines("fresh"));
    const page = await (await startBrowser(stack, findProgram("chromium"))).open(
      `/c/${(await stack.converse(repo)).id}`,
    );
    page.setDefaultTimeout(300_000);
    await page.locator("[role=treeitem]").first().waitFor();
    const step = (name, act, shown) =>
      reportLongestTask(page, name, async () => {
        report(name, await timed(() => act().then(() => page.locator(shown).first().waitFor())), "ms");
      });

    await step("list 10,000 changed files", () => page.click("#root [role=tab]:has-text('Changes')"), ".git-files");
    await step("pick them all", () => page.check(".git-all input"), ".git-files [aria-checked=true]");
    await page.focus(".git-files");
    await page.keyboard.press("Home");
    // Tracked files come first, and z.ts is the last of them.
    await page.locator(".git-files").evaluate((list, share) => list.scrollTo(0, list.scrollHeight * share - 50), 0.5);
    await step("open a 100,000-line diff", () => page.click(".git-files [title='z.ts']"), ".git-diff .diff-more");
    await page.fill(".git-box textarea", "Change everything");
    await step("commit them all", () => page.click(".git-box .primary"), ".git-outcome.good");
  } finally {
    await stack.close();
  }
}
