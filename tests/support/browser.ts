import { existsSync, mkdtempSync, readFileSync, renameSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { chromium } from "playwright-core";
import { buildWorkbench } from "../../deploy/build/workbench.ts";
import { binary } from "./build.ts";
import { PATIENCE_MS } from "./patience.ts";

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
      page.setDefaultTimeout(PATIENCE_MS);
      page.on("pageerror", (error) => page.problems.push(error.message));
      page.on("console", (line) => /Content Security Policy/i.test(line.text()) && page.problems.push(line.text()));
      await page.goto(`${url}${path}${token ? `#token=${token}` : ""}`);
      return page;
    },
  };
}

/** From the next load on, each frame from the Habitat waits for `delay(frame)`. Other operations' frames may overtake it. */
export function delayAnswers(page, delay) {
  return page.routeWebSocket(/graphql/, (socket) => {
    const sent = new Map();
    socket.connectToServer().onMessage((frame) => {
      const { id } = JSON.parse(frame);
      sent.set(
        id,
        Promise.all([sent.get(id), delay(frame)]).then(() => socket.send(frame)),
      );
    });
  });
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
