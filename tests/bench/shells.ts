import { setTimeout as pause } from "node:timers/promises";
import { ShellLink } from "../../client/api/shells.ts";
import { openShell } from "../support/shells.ts";
import { startStack } from "../support/stack.ts";
import { median, percentile, report, residentMiB, timed } from "./measure.ts";

const FLOOD_SECONDS = 10;

export async function run() {
  const stack = await startStack({ probe: false });
  const left = new AbortController();
  try {
    stack.probe = await stack.startProbe({ env: { SHELL: "/bin/bash" } });
    const conversation = await stack.converse(stack.folder({}));
    let link;
    let awaited;
    let offset = 0;
    const typeUntil = (text, pattern) =>
      new Promise((resolve, reject) => {
        awaited = { pattern, resolve };
        link.type(text).catch(reject);
      });
    const opening = await timed(async () => {
      link = new ShellLink(stack.connection, await openShell(stack.connection, conversation.id), left.signal);
      void link.follow(async ({ text, next }) => {
        offset = next;
        if (awaited?.pattern.test(text)) awaited.resolve();
      });
      await typeUntil("PS1=ready$?\r", /ready0/);
    });
    report("Open the first shell and run a line", opening, "ms");

    const echoes = [];
    while (echoes.length < 500) {
      echoes.push(await timed(() => typeUntil("x", /x/)));
      await pause(5);
    }
    report("Echo of a key, median (target 10)", median(echoes), "ms");
    report("Echo of a key, 95th percentile", percentile(echoes, 0.95), "ms");

    const memory = (when) => {
      report(`Probe ${when}`, residentMiB(stack.probe.pid), "MiB");
      report(`Habitat ${when}`, residentMiB(stack.habitat.pid), "MiB");
    };
    memory("before `yes`");
    await link.type("\x15yes\r");
    for (const round of [1, 2, 3]) {
      await pause(FLOOD_SECONDS * 1000);
      memory(`after ${round * FLOOD_SECONDS} s of \`yes\``);
    }
    report("Output drawn", offset / 2 ** 20 / (3 * FLOOD_SECONDS), "MiB/s");
    report("From Ctrl+C to the prompt", await timed(() => typeUntil("\x03", /ready0/)), "ms");
  } finally {
    left.abort();
    await stack.close();
  }
}
