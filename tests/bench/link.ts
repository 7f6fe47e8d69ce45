// Each figure is taken with no delay and with a round trip of 100 ms, so their difference counts the round trips.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import WebSocket from "ws";
import { HabitatConnection } from "../../client/api/connection.ts";
import { startBrowser } from "../support/browser.ts";
import { startLink } from "../support/link.ts";
import { findProgram } from "../support/requires.ts";
import { call } from "../support/scripted-model.ts";
import { openShell, viewShell } from "../support/shells.ts";
import { startSshd } from "../support/sshd.ts";
import { startStack } from "../support/stack.ts";
import { openTerminal, STILL } from "../support/terminal.ts";
import { figure, overheads, reportCells, timed } from "./measure.ts";

const ROUND_TRIP_MS = 100;
const DONE = { text: "All done." };

/** Gives the function that prints a row, from the least of a few of `sample`'s times at each distance. */
function section(title, link) {
  reportCells(title, "near, ms", "far, ms", "trips");
  return async (name, sample, times = 3) => {
    const least = [];
    for (const distance of [0, ROUND_TRIP_MS]) {
      link.roundTripMs = distance;
      const samples = [];
      while (samples.length < times) samples.push(await sample());
      least.push(Math.min(...samples));
    }
    link.roundTripMs = 0;
    reportCells(`  ${name}`, ...least.map(figure), ((least[1] - least[0]) / ROUND_TRIP_MS).toFixed(1));
  };
}

async function linkTo(stack, url = stack.url) {
  const link = await startLink(url);
  stack.onClose(link.close);
  return link;
}

const oneShot = (stack, args, env) => () =>
  timed(async () => {
    const run = await stack.client(["coding", ...args, "--prompt", stack.script([DONE])], { env }).exited;
    assert.equal(run.stdout, `${DONE.text}\n`, run.stderr);
  });

async function echoes(row, connection, conversation) {
  const shell = viewShell(connection, await openShell(connection, conversation.id));
  await shell.run("PS1=ready$?", /ready0/);
  let serial = 0;
  /** The longest wait of a key, among some typed 70 ms apart. */
  const typing = async (keys) => {
    await shell.run(`\x15echo round$((${++serial}))`, new RegExp(`round${serial}\\s+ready0`));
    await pause(2 * ROUND_TRIP_MS);
    const waits = [];
    for (let count = 1; count <= keys; count++) {
      const typed = new RegExp(`round${serial}\\s+ready0x{${count}}`);
      waits.push(timed(() => shell.shows(typed)));
      void shell.link.type("x");
      await pause(70);
    }
    return Math.max(...(await Promise.all(waits)));
  };
  await row("a shell's echo of one key", () => typing(1), 2);
  await row("its slowest echo while typing", () => typing(10), 2);
  shell.leave();
}

async function farClient(stack, folder) {
  const link = await linkTo(stack);
  const row = section("Between client and Habitat", link);
  const conversation = await stack.converse(folder);
  await conversation.turn([DONE]);
  const env = { ANIMA_HABITAT_URL: link.url };
  const [here, resume] = [
    ["--workspace", folder.root],
    ["--resume", conversation.id],
  ];
  await row("a whole --prompt run", oneShot(stack, here, env));
  await row("with --resume", oneShot(stack, resume, env));

  const inTui = (args, work) => async () => {
    const start = performance.now();
    const terminal = openTerminal(stack, ["coding", ...args], { env: { ...STILL.env, ...env } });
    const ms = await work(terminal, () => performance.now() - start);
    terminal.pty.kill();
    return terminal.exited.then(() => ms);
  };
  const shows = (text) => (terminal, elapsed) => terminal.waitFor(text).then(elapsed);
  await row("open the TUI", inTui(here, shows("scripted ·")));
  await row("with --resume", inTui(resume, shows(DONE.text)));
  const firstAnswer = async (terminal) => {
    await terminal.waitFor("scripted ·");
    terminal.type(stack.script([DONE]));
    await terminal.waitFor("[script:");
    terminal.type("\r");
    return timed(() => terminal.waitFor(DONE.text));
  };
  await row("the TUI's first message, to its answer", inTui(here, firstAnswer), 2);

  const connection = new HabitatConnection({ habitatUrl: link.url, token: stack.token, webSocketImpl: WebSocket });
  stack.onClose(() => connection.close());
  await echoes(row, connection, conversation);

  const chromium = findProgram("chromium");
  if (!chromium) return;
  const { browser, open } = await startBrowser(stack, chromium);
  let page;
  const answer = () => page.getByText(DONE.text).first().waitFor();
  const visit = async () => {
    await page?.context().close();
    page = await open(`/c/${conversation.id}`, { url: link.url });
    await answer();
    return page.evaluate(() => performance.now());
  };
  await row("open a conversation in the workbench, first visit", visit, 2);
  await row("again", () => timed(() => page.reload().then(answer)), 2);
  await browser.close();
}

async function farProbe(stack, folder) {
  const link = await linkTo(stack);
  const row = section("Between probe and Habitat", link);
  const { instanceId } = await stack.startProbe({
    machine: "far",
    env: { ANIMA_HABITAT_URL: link.url, SHELL: "/bin/sh" },
  });
  const create = () => stack.converse(folder, { outpostInstanceId: instanceId });
  await row("create a conversation", () => timed(create));
  const conversation = await create();
  await row("a turn without tools", () => timed(() => conversation.turn([DONE])));
  const step = (make) => async () => {
    const { requests, results } = await conversation.turn([make(), DONE]);
    assert(results.length > 0 && results.every(({ ok }) => ok), results[0]?.output);
    return overheads(requests)[0];
  };
  const read = () => call("file_read", { path: "README.md" });
  const write = () => call("file_write", { path: "made.txt", content: crypto.randomUUID() });
  const run = (command) => () => call("terminal_run", { command });
  await row("a read", step(read));
  await row(
    "five reads in one answer",
    step(() => ({ tools: Array(5).fill(read().tools[0]) })),
  );
  await row("an edit", step(write));
  await row("a command that prints a line", step(run("echo one")));
  await row("a command that prints 1 MB", step(run("seq 150000")));
  await row("undo a turn", () => step(write)().then(() => timed(() => conversation.mutate("undoTurn"))));
  await echoes(row, stack.connection, conversation);
}

async function overSsh(stack, folder) {
  if (!existsSync("/usr/sbin/sshd")) return;
  const sshd = await startSshd(stack);
  const link = await linkTo(stack, `http://127.0.0.1:${sshd.port}`);
  const { port } = new URL(link.url);
  sshd.trust(port);
  const run = oneShot(stack, ["--ssh", "remote", "--port", port, "--workspace", folder.root], sshd.env);
  await run();
  const row = section("Over SSH, with a tunnel", link);
  await row("a whole --prompt run", run, 2);
}

export async function run() {
  const stack = await startStack({ env: { SHELL: "/bin/sh" } });
  try {
    const folder = stack.repository({ "README.md": "# Sample\n" });
    for (const measure of [farClient, farProbe, overSsh]) await measure(stack, folder);
  } finally {
    await stack.close();
  }
}
