import { setTimeout as sleep } from "node:timers/promises";
import { startBrowser } from "../support/browser.ts";
import { findProgram } from "../support/requires.ts";
import { startStack } from "../support/stack.ts";
import { openTerminal, STILL } from "../support/terminal.ts";
import { figure, timed } from "./measure.ts";

export const PATIENCE_MS = 120_000;

export function check(holds, what) {
  if (!holds) throw new Error(`The work was not done: ${what}`);
}

/** The longest that the Habitat kept another client waiting during `work`. */
async function longestWait(stack, work) {
  let [longest, working] = [0, true];
  const asking = async () => {
    for (; working; await sleep(10)) longest = Math.max(longest, await timed(() => stack.gql("{ __typename }")));
  };
  await Promise.all([
    asking(),
    work().finally(() => {
      working = false;
    }),
  ]);
  return longest;
}

function toolsFor(stack, note) {
  const time = async (name, work) => note(name, await timed(work));
  const succeeded = async (running, wanted) => {
    const { code, stdout, stderr } = await running.exited;
    check(code === 0 && stdout.includes(wanted), `${stdout.slice(-300)}${stderr}`);
    return stdout;
  };
  return {
    note,
    time,
    timeBesideOthers: async (name, work) =>
      note(`  others wait, ${name}`, await longestWait(stack, () => time(name, work))),
    anima: (args, wanted, options) => succeeded(stack.start("anima", args, options), wanted),
    client: (args, wanted) => succeeded(stack.client(args), wanted),
    terminal(args) {
      const terminal = openTerminal(stack, args, { ...STILL, cols: 120, rows: 40 });
      // Reading a long scrollback at each change would cost more than what is measured.
      const shows = async (text, afterKeys = "") => {
        terminal.type(afterKeys);
        for (const end = Date.now() + PATIENCE_MS; !terminal.screen().includes(text); await sleep(10))
          check(Date.now() < end, `"${text}" is not in:\n${terminal.screen()}`);
      };
      const close = () => {
        terminal.pty.kill("SIGKILL");
        return terminal.exited;
      };
      return { shows, close };
    },
    /** Does nothing without Chromium. */
    async inBrowser(work) {
      const chromium = findProgram("chromium");
      if (!chromium) return;
      const { browser, open } = await startBrowser(stack, chromium);
      await work(async (path) => {
        const page = await open(path);
        page.setDefaultTimeout(PATIENCE_MS);
        return page;
      });
      await browser.close();
    },
  };
}

/** Runs `measure` on a new stack for each size, and prints the figures side by side. */
export async function compareSizes(heading, sizes, measure) {
  const rows = new Map();
  try {
    for (const size of sizes) {
      const stack = await startStack({ model: { keepBodies: false } });
      const note = (name, value) => rows.set(name, [...(rows.get(name) ?? []), figure(value)]);
      await measure(stack, size, toolsFor(stack, note)).finally(stack.close);
    }
  } finally {
    for (const [name, cells] of [[`${heading}; in ms`, sizes.map((size) => size.toLocaleString("en"))], ...rows])
      console.log(`  ${name.padEnd(52)}${cells.map((cell) => cell.padStart(10)).join("")}`);
  }
}
