import { gzipSync } from "node:zlib";
import { openHomeStorage } from "../../habitat-api/config.ts";
import { startBrowser } from "../support/browser.ts";
import { findProgram } from "../support/requires.ts";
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

/** From Chromium's own trace. On a busy machine a task's time includes waiting for a core, and its CPU time does not. */
export async function reportLongestTask(page, name, work) {
  const browser = page.context().browser();
  await browser.startTracing(page, { categories: ["disabled-by-default-devtools.timeline"] });
  await work();
  const { traceEvents } = JSON.parse((await browser.stopTracing()).toString());
  const threadOf = ({ pid, tid }) => `${pid} ${tid}`;
  const main = new Set(traceEvents.filter(({ args }) => args?.name === "CrRendererMain").map(threadOf));
  const tasks = traceEvents.filter((event) => event.name === "RunTask" && main.has(threadOf(event)));
  if (tasks.length === 0) throw new Error("The trace has no main-thread task.");
  const longest = (field) => tasks.reduce((most, task) => Math.max(most, task[field] ?? 0), 0) / 1000;
  report(`longest task, ${name} (target 50)`, longest("dur"), "ms");
  report("  in CPU time", longest("tdur"), "ms");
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
  const chromium = findProgram("chromium");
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

    await reportLongestTask(page, "previewing 20,000 lines", async () => {
      await page.locator(".markdown .file-link").click();
      const coloured = () =>
        [...document.querySelectorAll("span[style]")].some((span) => span.textContent.trim() === "value19990");
      await page.waitForFunction(coloured, null, { polling: 200, timeout: 120_000 });
    });

    const text = `${PROSE}\n\n- ${PROSE}\n- ${PROSE}\n\n${CODE}\n\n`.repeat(15);
    await reportLongestTask(page, "streaming 200 tokens a second", () =>
      conversation.turn([{ text, chunks: Math.round(text.length / 4), delayMs: 5 }]),
    );
  } finally {
    await stack.close();
  }
}
