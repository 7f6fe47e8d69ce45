import { existsSync, mkdtempSync, readFileSync, renameSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { chromium } from "playwright-core";
import { buildWorkbench } from "../../deploy/build/workbench.ts";
import { binary } from "./build.ts";

/** Builds the workbench beside this run's binaries, unless another test file has. */
export async function ensureWorkbench() {
  const folder = dirname(binary("anima"));
  if (existsSync(join(folder, "workbench"))) return;
  const own = mkdtempSync(join(folder, "vite-"));
  await buildWorkbench(own);
  if (!existsSync(join(folder, "workbench"))) renameSync(join(own, "workbench"), join(folder, "workbench"));
}

/** Chromium for a stack. Each page is a fresh, signed-in profile that records whatever a user should never get. */
export async function startBrowser(stack, executablePath, args = []) {
  await ensureWorkbench();
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...args] });
  stack.onClose(() => browser.close());
  return {
    browser,
    async open(path = "/", { token = stack.token, url = stack.url, ...options } = {}) {
      const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, locale: "en-US", ...options });
      const page = Object.assign(await context.newPage(), { problems: [] });
      page.setDefaultTimeout(20_000);
      page.on("pageerror", (error) => page.problems.push(error.message));
      page.on("console", (line) => /Content Security Policy/i.test(line.text()) && page.problems.push(line.text()));
      await page.goto(`${url}${path}${token ? `#token=${token}` : ""}`);
      return page;
    },
  };
}

/** What axe finds serious or critical on the page as it stands. */
export async function seriousFindings(page) {
  await page.evaluate(readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8"));
  const { violations } = await page.evaluate(() => globalThis.axe.run({ preload: false }));
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.slice(0, 3).map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    );
}
