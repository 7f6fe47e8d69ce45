import { execSync } from "node:child_process";
import { gzipSync } from "node:zlib";
import { openHomeStorage } from "../../habitat-api/config.ts";
import { startBrowser } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";
import { median, report } from "./measure.ts";

const PROSE = "The **total** comes from `sum`, which rounds each line before it adds them up, and so loses a cent.";
const CODE =
  "```ts\nexport function total(items: Item[]) {\n  return round(sum(items.map((item) => item.price)));\n}\n```";

/** Writes a conversation of questions and answers straight into the log, with the Habitat stopped meanwhile. */
export async function seedConversation(stack, id, messages) {
  await stack.habitat.stop();
  const storage = await openHomeStorage(stack.home());
  const usage = { input: 2000, output: 60, cacheRead: 0, cacheWrite: 0, cost: 0.01 };
  const settings = { platform: "coding", mode: "auto", model: null, effort: null };
  const turn = (index) => {
    const text = `Answer ${index}\n\n${PROSE}\n\n${CODE}`;
    return [
      ["MessageSent", { requestId: `r${index}`, text: `Question ${index}` }],
      ["TurnStarted", { turnId: `t${index}` }],
      ["TextStreamed", { text }],
      ["ModelResponded", { finish: "stop", usage, parts: [{ type: "text", length: text.length }] }],
      ["TurnEnded", { turnId: `t${index}`, outcome: "completed", usage }],
    ];
  };
  const events = [
    ["ConversationCreated", { ...settings, outpostInstanceId: null, workspace: null }],
    ["TitleSet", { title: "A long conversation" }],
    ...Array.from({ length: messages / 2 }, (_, index) => turn(index)).flat(),
  ].map(([type, data]) => ({ type, data, actor: "operator", at: new Date().toISOString() }));
  const stream = `conversation-${id}`;
  for (let start = 0; start < events.length; start += 200) {
    await storage.log.append(stream, await storage.log.head(stream), events.slice(start, start + 200));
  }
  await storage.close();
  await stack.startHabitat();
}

/** Browsers report only tasks over 50 ms, so this takes the longest gap between ticks of a timer, an upper bound. */
async function longestTask(page, work) {
  await page.evaluate(() => {
    let last = performance.now();
    globalThis.longest = 0;
    globalThis.ticker = setInterval(() => {
      globalThis.longest = Math.max(globalThis.longest, performance.now() - last);
      last = performance.now();
    });
  });
  await work();
  return page.evaluate(() => clearInterval(globalThis.ticker) ?? globalThis.longest);
}

/** From the change of address to the frame that shows `text`. */
const timeToShow = (page, path, text) =>
  page.evaluate(
    async ([path, text]) => {
      const start = performance.now();
      history.pushState(null, "", path);
      const shown = (line) => line.textContent === text && line.checkVisibility({ visibilityProperty: true });
      while (![...document.querySelectorAll("main p")].some(shown)) await new Promise(requestAnimationFrame);
      return performance.now() - start;
    },
    [path, text],
  );

export async function run() {
  const chromium = execSync("command -v chromium || command -v chromium-browser || command -v google-chrome || true")
    .toString()
    .trim();
  if (!chromium) return console.log("  Skipped: Chromium is not on PATH.");
  const stack = await startStack({ probe: false });
  try {
    await seedConversation(stack, "long", 10_000);
    stack.probe = await stack.startProbe();
    const lines = Array.from(
      { length: 20_000 },
      (_, line) => `export const value${line} = compute(${line}, "text");\n`,
    );
    const conversation = await stack.converse(stack.repository({ "src/big.ts": lines.join("") }));
    await conversation.turn([{ text: "Ready.\n\nSee `src/big.ts:19990`." }]);
    const page = await (await startBrowser(stack, chromium)).open(`/c/${conversation.id}`);
    await page.getByText("Ready.").waitFor();
    const loaded = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
    const gzipped = async (url) => gzipSync(await (await fetch(url)).arrayBuffer()).length;
    const sizes = await Promise.all(loaded.filter((url) => url.endsWith(".js")).map(gzipped));
    report("first-load JavaScript, gzipped (target 250)", sizes.reduce((sum, size) => sum + size) / 1000, "KB");

    const opens = [];
    for (let count = 0; count < 5; count++) {
      opens.push(await timeToShow(page, "/c/long", "Answer 4999"));
      await timeToShow(page, `/c/${conversation.id}`, "Ready.");
    }
    report("open 10,000 messages (target 300)", median(opens), "ms");

    const preview = await longestTask(page, async () => {
      await page.locator(".markdown .file-link").click();
      const coloured = () =>
        [...document.querySelectorAll("span[style]")].some((span) => span.textContent.trim() === "value19990");
      await page.waitForFunction(coloured, null, { polling: 200, timeout: 120_000 });
    });
    report("longest task, previewing 20,000 lines (target 50)", preview, "ms");

    const text = `${PROSE}\n\n- ${PROSE}\n- ${PROSE}\n\n${CODE}\n\n`.repeat(15);
    const streaming = await longestTask(page, () =>
      conversation.turn([{ text, chunks: Math.round(text.length / 4), delayMs: 5 }]),
    );
    report("longest task, streaming 200 tokens a second (target 50)", streaming, "ms");
  } finally {
    await stack.close();
  }
}
