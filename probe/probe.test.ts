import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import Fastify from "fastify";
import mercurius from "mercurius";
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import WebSocket from "ws";
import { LinkError, openSocket } from "../client/api/socket.ts";
import { bundle, ROOT } from "../deploy/build/bundle.ts";
import { lockHolder } from "../deploy/home/lock.ts";
import { probeFiles } from "../deploy/home/probe-files.ts";
import { processStart } from "../deploy/home/process-start.ts";
import { PATIENCE_MS } from "../tests/support/patience.ts";

// Under node_modules, so that the packages left out of the bundles resolve.
const bundles = mkdtempSync(`${ROOT}/node_modules/.anima-probe-`);
afterAll(() => rmSync(bundles, { recursive: true }));
beforeAll(async () => {
  await bundle("anima-probe", "probe/main.ts", bundles);
  await bundle("local", "deploy/home/local-probe.ts", bundles);
});

const until = (check) => vi.waitUntil(check, { timeout: PATIENCE_MS, interval: 5 });
const schema = `scalar JSON
  type Habitat { id: ID! }
  type Query { habitat: Habitat! }
  type Subscription { attach(hello: JSON!): JSON }
  type Mutation {
    publishToolOutput(conversationId: ID!, callId: ID!, offset: Int!, text: String!): Boolean
    publishToolResult(conversationId: ID!, callId: ID!, result: JSON!): Boolean
  }`;

/** The outpost's side of a Habitat, on the same server library. */
async function standIn() {
  const folder = mkdtempSync(`${bundles}/case-`);
  const [home, root] = [`${folder}/home`, `${folder}/work`];
  mkdirSync(root);
  const seen = { hellos: [], results: [], live: "", acknowledge: true, conflicts: 0 };
  let send = (_message) => {};
  const app = Fastify();
  const links = [];
  app.server.on("connection", (link) => links.push(link));
  await app.register(mercurius, {
    schema,
    subscription: { fullWsTransport: true, onConnect: ({ payload }) => payload.authorization === "Bearer good" },
    resolvers: {
      Query: { habitat: () => ({ id: "h1" }) },
      Mutation: {
        publishToolOutput(_, { offset, text }) {
          seen.live = seen.live.slice(0, offset) + text;
        },
        publishToolResult(_, { result }) {
          seen.results.push(result);
          return seen.acknowledge || new Promise(() => {});
        },
      },
      Subscription: {
        attach: {
          async subscribe(_, { hello }, { pubsub }) {
            if (seen.conflicts-- > 0) throw new mercurius.ErrorWithProps("Taken.", { code: "CONFLICT" });
            const messages = await pubsub.subscribe("probe");
            send = (attach) => pubsub.publish({ topic: "probe", payload: { attach } });
            send({ type: "welcome", instanceId: "i1", key: hello.identity ? undefined : "k" });
            seen.hellos.push(hello);
            return messages;
          },
        },
      },
    },
  });
  const habitatUrl = await app.listen({ host: "127.0.0.1", port: 0 });
  const drop = () => {
    for (const link of links) link.destroy();
  };
  onTestFinished(() => {
    drop();
    return app.close();
  });
  const ref = { conversationId: "c", callId: "1" };
  const node = (args, token = "good") => {
    const env = { PATH: process.env.PATH, ANIMA_HOME: home, ANIMA_HABITAT_URL: habitatUrl, ANIMA_TOKEN: token };
    const child = spawn(process.execPath, args, { env });
    const started = { child, said: "", exited: once(child, "close") };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (started.said += text));
    onTestFinished(async () => {
      child.kill();
      await started.exited;
    });
    return started;
  };
  const launch = (token) => node([`${bundles}/anima-probe.js`], token);
  return {
    ...{ links, seen, home, root, habitatUrl, drop, node, launch },
    async start() {
      const probe = launch();
      await until(() => probe.said.includes("attached as i1"));
      return probe;
    },
    call: (name, args, more = {}) =>
      send({ type: "call", ...ref, workspaceRoot: root, name, args, mode: "ask", approved: [], ...more }),
    cancel: () => send({ type: "cancel", ...ref }),
    result: (index) => until(() => seen.results[index]),
  };
}

it("runs a call once, however often it comes, and publishes it until acknowledged", async () => {
  const habitat = await standIn();
  await habitat.start();
  const command = "echo x | tee -a ran; until [ -e go ]; do sleep 0.01; done";
  const deliver = () => habitat.call("terminal_run", { command });
  habitat.seen.acknowledge = false;
  deliver();
  deliver();
  await until(() => habitat.seen.live);
  writeFileSync(`${habitat.root}/go`, "");
  const first = await habitat.result(0);
  habitat.seen.acknowledge = true;
  habitat.drop();
  expect(await habitat.result(1)).toEqual(first);
  // A repeat is ignored until the acknowledgement has reached the probe.
  await until(() => deliver().then(() => habitat.seen.results[2]));
  expect([readFileSync(`${habitat.root}/ran`, "utf8"), habitat.seen.live]).toEqual(["x\n", "x\n"]);
  expect(habitat.seen.hellos[1]).toMatchObject({ identity: { key: "k" }, bootId: habitat.seen.hellos[0].bootId });
  expect(statSync(probeFiles(habitat.home, "h1").identity).mode & 0o777).toBe(0o600);
});

it("keeps a call running through a reconnect and a conflict, and publishes what a cancel leaves", async () => {
  const habitat = await standIn();
  const probe = await habitat.start();
  habitat.call("terminal_run", { command: "echo a; until [ -e go ]; do sleep 0.01; done; echo b; sleep 300" });
  await until(() => habitat.seen.live);
  habitat.seen.conflicts = 2;
  habitat.drop();
  writeFileSync(`${habitat.root}/go`, "");
  await until(() => habitat.seen.live === "a\nb\n" && probe.said.includes("--new-identity"));
  expect(habitat.seen.hellos[1].running).toEqual([{ conversationId: "c", callId: "1" }]);
  habitat.cancel();
  expect((await habitat.result(0)).output).toMatch(/^a\nb\n\[Cancelled/);
});

it("runs a call again only with more approved", async () => {
  const habitat = await standIn();
  await habitat.start();
  const write = (more) => habitat.call("file_write", { path: ".git/config", content: "x" }, more);
  write();
  write({ approved: [(await habitat.result(0)).needsApproval.subject] });
  expect((await habitat.result(1)).ok).toBe(true);
});

it.each(["echo $$; sleep 300", "sleep 300 & echo $!"])("after kill -9, ends what was left by: %s", async (command) => {
  const habitat = await standIn();
  const probe = await habitat.start();
  const finishes = command.includes("&");
  habitat.seen.acknowledge = false;
  habitat.call("terminal_run", { command });
  const pid = Number.parseInt(finishes ? (await habitat.result(0)).output : await until(() => habitat.seen.live), 10);
  expect(processStart(pid)).toBeDefined();
  probe.child.kill("SIGKILL");
  await probe.exited;
  habitat.seen.results = [];
  habitat.seen.acknowledge = true;
  await habitat.start();
  expect(processStart(pid)).toBeUndefined();
  expect(await habitat.result(0)).toMatchObject(finishes ? { ok: true } : { interrupted: true });
  habitat.call("terminal_run", { command: "true" }, { callId: "2", recoverOnly: true });
  expect((await habitat.result(1)).interrupted).toBe(true);
});

it("T2 ends its commands on SIGTERM, and says so", async () => {
  const habitat = await standIn();
  const probe = await habitat.start();
  habitat.call("terminal_run", { command: "echo $$; sleep 300" });
  const pid = Number(await until(() => habitat.seen.live));
  probe.child.kill();
  expect(await probe.exited).toEqual([0, null]);
  expect([processStart(pid), habitat.seen.results[0].interrupted]).toEqual([undefined, true]);
});

it("exits with the reason for a refused token or a second probe", async () => {
  const habitat = await standIn();
  await habitat.start();
  const probes = [habitat.launch("bad"), habitat.launch()];
  for (const { exited } of probes) expect(await exited).toEqual([1, null]);
  expect(probes[0].said).toContain("refused the token");
  expect(probes[1].said).toContain("already running");
});

it.each([false, true])("starts one local probe for two callers (detached: %s)", async (detached) => {
  const { home, habitatUrl, node } = await standIn();
  const options = JSON.stringify({ home, connection: { habitatUrl, token: "good" }, habitatId: "h1", detached });
  const parent = node([
    "--input-type=module",
    "-e",
    `import { ensureLocalProbe } from "${bundles}/local.js";
     const both = await Promise.all([1, 2].map(() => ensureLocalProbe(${options})));
     console.log(both.map((probe) => probe.instanceId + !!probe.child).sort().join());`,
  ]);
  expect(await until(() => parent.said)).toBe("i1false,i1true\n");
  const pid = lockHolder(probeFiles(home, "h1").lock);
  if (detached) {
    await parent.exited;
    expect(process.kill(pid)).toBe(true);
  } else parent.child.kill("SIGKILL");
  await until(() => !processStart(pid));
});

it("keeps an idle link, and notices one that has gone silent", async () => {
  const { links, habitatUrl } = await standIn();
  const socket = openSocket({ habitatUrl, token: "good", webSocketImpl: WebSocket, heartbeatMs: 200 });
  expect(await socket.request("{ habitat { id } }")).toEqual({ habitat: { id: "h1" } });
  let beats = 0;
  links[0].on("data", () => beats++);
  await until(() => beats > 4);
  links[0].pause();
  await expect(socket.request("{ habitat { id } }")).rejects.toThrow("does not answer");
  expect(await socket.closed).toBeInstanceOf(LinkError);
});
