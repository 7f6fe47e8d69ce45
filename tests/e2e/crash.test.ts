import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import WebSocket from "ws";
import { openSocket } from "../../client/api/socket.ts";
import { processStart } from "../../deploy/home/process-start.ts";
import { startLink } from "../support/link.ts";
import { call, gate } from "../support/scripted-model.ts";
import { notOnSqlite, startStack } from "../support/stack.ts";

const run = (command, more) => call("terminal_run", { command, ...more });
/** Has its effect, prints its pid, and runs until the file `go` exists. */
const HELD = run("echo x >> ran; echo $$; until [ -e go ]; do sleep 0.02; done; echo finished");
const DONE = { text: "Done." };

/** A stack whose probe is behind a link that can fail, with one conversation. */
async function start({ onTestFinished }, input = {}) {
  const stack = await startStack({ probe: false });
  onTestFinished(() => stack.close());
  const link = await startLink(stack.url);
  stack.onClose(link.close);
  const startProbe = () => stack.startProbe({ env: { ANIMA_HABITAT_URL: link.url } });
  stack.probe = await startProbe();
  const folder = stack.folder();
  const chat = await stack.converse(folder, input);
  return {
    ...{ stack, link, startProbe, folder, chat },
    launchProbe: (machine) =>
      stack.start("anima-probe", [], {
        machine,
        env: { ANIMA_HABITAT_URL: stack.url, ANIMA_TOKEN: stack.outpostToken },
      }),
    async crashHabitat() {
      await stack.habitat.stop("SIGKILL");
      await stack.startHabitat();
    },
    /** Starts the held command, and gives its pid. */
    async hold() {
      const from = await chat.send([HELD, DONE]);
      return Number((await chat.event("ToolOutputStreamed", from)).data.text);
    },
    outcome: async () => (await chat.event("TurnEnded")).data.outcome,
    copyHome: () => execFileSync("cp", ["-a", join(stack.root, "laptop"), join(stack.root, "copy")]),
  };
}

const ended = (pid) => expect.poll(() => processStart(pid)).toBeUndefined();
/** Node ignores SIGXFSZ, so a write past this limit fails as one to a full disk does. */
const limitFiles = ({ pid }, bytes) => execFileSync("prlimit", ["--pid", String(pid), `--fsize=${bytes}:`]);

it("S5 --prompt, on a wrong clock, prints once an answer that the Habitat's death cut off", async (test) => {
  const { stack, folder, crashHabitat } = await start(test);
  const prompt = stack.script([{ text: "Half an", hold: gate().hold, times: 1, next: { text: "Half an answer." } }]);
  folder.write("clock.cjs", "const { now } = Date; Date.now = () => now() - 600_000;");
  const env = { NODE_OPTIONS: `--require ${folder.path("clock.cjs")}` };
  const client = stack.client(["coding", "--prompt", prompt], { cwd: folder.root, env });
  await stack.model.request(({ script }) => script);
  const { conversations } = await stack.gql("{ conversations { id status } }");
  const chat = stack.conversation(conversations.find(({ status }) => status === "RUNNING").id);
  await chat.event("TextStreamed");
  await crashHabitat();
  expect(await client.exited).toMatchObject({ code: 0, stdout: "Half an answer.\n" });
  expect((await chat.items()).filter(({ role }) => role !== "notice")).toMatchObject([
    { role: "user" },
    { role: "abandoned", text: "Half an" },
    { role: "assistant", text: "Half an answer." },
  ]);
});

it("keeps an approval, and then a running command, through the Habitat's death and a cut link", async (test) => {
  const { chat, link, folder, crashHabitat, outcome } = await start(test, { mode: "ASK" });
  await chat.send([HELD, DONE]);
  const { callId } = (await chat.event("ApprovalRequested")).data;
  await crashHabitat();
  expect([await chat.get("status"), existsSync(folder.path("ran"))]).toEqual([{ status: "AWAITING_APPROVAL" }, false]);
  await chat.approve(callId);
  const { data, pos } = await chat.event("ToolOutputStreamed");
  await crashHabitat();
  await chat.event("OutpostReturned", pos);
  link.down();
  folder.write("go", "");
  await ended(Number(data.text));
  link.mend();
  expect([await outcome(), folder.read("ran")]).toEqual(["completed", "x\n"]);
  expect(chat.all("ApprovalRequested")).toHaveLength(1);
  expect(chat.all("ToolOutputStreamed").reduce((all, { text }) => all + text, "")).toBe(`${data.text}finished\n`);
  expect(chat.all("ToolCallCompleted")).toMatchObject([{ ok: true }]);
});

it("ends all that a killed probe left without the Habitat, and never reruns its command", async (test) => {
  const { stack, chat, link, folder, startProbe, hold } = await start(test);
  const { pos } = await chat.turn([
    run("echo $$ >> pids; sleep 300", { background: true }),
    run("sleep 300 & echo $! >> pids"),
    run("setsid sleep 300 > /dev/null 2>&1 & echo $! >> pids"),
    DONE,
  ]);
  const pids = [await hold(), ...folder.read("pids").trim().split("\n").map(Number)];
  await stack.probe.stop("SIGKILL");
  await chat.event("OutpostAwaited");
  expect(await chat.get("status")).toEqual({ status: "AWAITING_OUTPOST" });
  expect(pids.filter(processStart)).toHaveLength(4);
  link.down();
  const attached = startProbe();
  await Promise.all(pids.map(ended));
  link.mend();
  await attached;
  expect((await chat.event("TurnEnded", pos)).data.outcome).toBe("completed");
  expect([chat.all("ToolCallCompleted").at(-1).interrupted, folder.read("ran")]).toEqual([true, "x\n"]);
});

it("cancels a turn that waits for its outpost, and the call never runs", async (test) => {
  const { stack, chat, folder, startProbe, outcome } = await start(test);
  await stack.probe.stop();
  await chat.send([HELD, DONE]);
  await chat.event("OutpostAwaited");
  await chat.mutate("cancelTurn");
  expect(await outcome()).toBe("cancelled");
  await startProbe();
  expect((await chat.turn([run("true"), DONE])).results).toMatchObject([{ ok: true }]);
  expect(existsSync(folder.path("ran"))).toBe(false);
});

it.for(["down", "blackHole"])("stops a command that was cancelled while the link was %s", async (fault, test) => {
  const { chat, link, hold, outcome } = await start(test);
  const pid = await hold();
  link[fault]();
  await chat.mutate("cancelTurn");
  expect([await outcome(), !!processStart(pid)]).toEqual(["cancelled", true]);
  link.mend();
  expect((await chat.event("LateResultReceived")).data.output).toContain("Cancelled");
  await ended(pid);
});

it("refuses a copied home while the original is attached, and runs nothing twice when it takes over", async (test) => {
  const { chat, link, folder, hold, copyHome, launchProbe, outcome } = await start(test);
  const pid = await hold();
  copyHome();
  const copy = launchProbe("copy");
  await copy.printed(/Another probe is attached.*--new-identity/);
  link.down();
  expect([await outcome(), !!processStart(pid)]).toEqual(["completed", true]);
  expect(chat.all("ToolCallCompleted")).toMatchObject([{ interrupted: true }]);
  folder.write("go", "");
  await ended(pid);
  await copy.stop();
  link.mend();
  expect((await chat.event("LateResultReceived")).data).toMatchObject({ ok: true, exitCode: 0 });
  expect(folder.read("ran")).toBe("x\n");
});

it("does not run a call on a copy whose journal is older than the call", async (test) => {
  const { chat, link, folder, hold, copyHome, launchProbe, outcome } = await start(test);
  copyHome();
  await hold();
  link.down();
  launchProbe("copy");
  expect([await outcome(), folder.read("ran")]).toEqual(["completed", "x\n"]);
  expect(chat.all("ToolCallCompleted")).toMatchObject([{ interrupted: true }]);
});

it.skipIf(notOnSqlite())(
  "S6 says that the Habitat's disk is full, goes on when there is room, and opens the log again",
  async (test) => {
    const { stack, chat, folder, hold, outcome, crashHabitat } = await start(test);
    await hold();
    limitFiles(stack.habitat, 1);
    folder.write("go", "");
    await stack.probe.printed(/refused the result.*disk/);
    await expect(chat.send("More.")).rejects.toMatchObject({
      code: "STORAGE_ERROR",
      message: expect.stringContaining("Free some space"),
    });
    limitFiles(stack.habitat, "unlimited");
    expect([await outcome(), folder.read("ran")]).toEqual(["completed", "x\n"]);
    expect(chat.all("ToolCallCompleted")).toMatchObject([{ ok: true }]);
    limitFiles(stack.habitat, 1);
    await expect(chat.send("More.")).rejects.toMatchObject({ code: "STORAGE_ERROR" });
    const seen = [...chat.events];
    await crashHabitat();
    const stored = stack.watch(chat.id);
    await stored.until(({ pos }) => pos === seen.length);
    expect(stored.events.slice(0, seen.length)).toEqual(seen);
  },
);

it.skipIf(notOnSqlite())("S6 asks again for an answer that met a full disk", async (test) => {
  const { stack, chat, outcome } = await start(test);
  const { hold, open } = gate();
  await chat.send([{ text: "Whole.", hold }]);
  await chat.event("TextStreamed");
  limitFiles(stack.habitat, 1);
  open();
  await stack.habitat.printed(/storing conversation.*disk/);
  limitFiles(stack.habitat, "unlimited");
  expect(await outcome()).toBe("completed");
  expect((await chat.items()).filter(({ role }) => role === "assistant")).toMatchObject([{ text: "Whole." }]);
});

it("S6 keeps a probe with a full disk attached, and runs nothing that it cannot journal", async (test) => {
  const { stack, chat, link, folder } = await start(test);
  limitFiles(stack.probe, 0);
  link.cut();
  await stack.probe.printed(/attached as[\s\S]+attached as/);
  const steps = [run("echo x >> ran"), DONE];
  expect((await chat.turn(steps)).results[0].output).toContain("cannot write its journal");
  limitFiles(stack.probe, "unlimited");
  await chat.turn(steps);
  expect(folder.read("ran")).toBe("x\n");
});

it("leaves no acknowledged result in the journal", async (test) => {
  const { stack, chat } = await start(test);
  expect((await chat.turn([run("echo private"), DONE])).results[0].output).toContain("private");
  const probes = join(stack.home("laptop"), "probes");
  const journal = join(probes, readdirSync(probes)[0], "journal.jsonl");
  await expect.poll(() => readFileSync(journal, "utf8")).not.toContain("private");
});

it("keeps a slow link through an upload and a download that each outlast the heartbeat", async (test) => {
  const { stack, link } = await start(test);
  const socket = openSocket({ habitatUrl: link.url, token: stack.token, webSocketImpl: WebSocket, heartbeatMs: 1200 });
  stack.onClose(socket.close);
  await socket.ready;
  Object.assign(link, { delayMs: 100, pieceBytes: 1000 });
  const alias = "a".repeat(42_000);
  expect(await socket.request(`{ ${alias}: __typename }`)).toEqual({ [alias]: "Query" });
});

it("S4 stores a 1 MB answer in 20,000 pieces once", async (test) => {
  const { chat } = await start(test);
  const text = "0123456789".repeat(100_000);
  const { events } = await chat.turn([{ text, chunks: 20_000 }]);
  expect(chat.all("TextStreamed").reduce((all, piece) => all + piece.text, "")).toBe(text);
  expect(JSON.stringify(events).length).toBeLessThan(1.2 * text.length);
});
