import { once } from "node:events";
import { join } from "node:path";
import { request } from "undici";
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import WebSocket from "ws";
import { EMPTY_HEAD } from "../../events/log.ts";
import { openStorage } from "../../events/storage.ts";
import { createLogger, failureReporter } from "../../habitat-api/observability/logger.ts";
import { timeSteps } from "../../habitat-api/observability/step-overhead.ts";
import { openReadModels } from "../../projections/read-models.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
beforeAll(async () => {
  stack = await startStack();
});
afterAll(() => stack.close());

const scrape = (token) => fetch(`${stack.url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
const entries = (text) => text.trim().split("\n").map(JSON.parse);

it("counts and logs turns, from before the first scrape and without their words", async () => {
  const viewer = await stack.createToken("viewer");
  const conversation = await stack.converse(stack.folder({ a: "private file" }));
  const steps = [call("file_read", { path: "a" }), { text: "private answer" }];
  for (const count of [1, 2]) {
    await conversation.turn(`private question ${stack.script(steps)}`);
    await conversation.get("id");
    expect((await (await scrape(viewer)).text()).split("\n")).toEqual(
      expect.arrayContaining([
        `anima_turns_total{outcome="completed"} ${count}`,
        'anima_turns_total{outcome="failed"} 0',
        `anima_step_overhead_seconds_count ${count}`,
        "anima_turns_running 0",
        "anima_outposts_online 1",
      ]),
    );
  }
  const { stderr } = stack.habitat;
  const onAnyStore = entries(stderr).filter(({ msg }) => msg !== "Turn claimed");
  expect(onAnyStore.slice(0, 4)).toMatchObject([
    { level: "info", msg: "Habitat started", url: stack.url },
    { msg: "Outpost attached", outpost: stack.probe.instanceId },
    { msg: "Turn started", conversation: conversation.id, actor: "operator" },
    { msg: "Turn ended", outcome: "completed" },
  ]);
  expect(stderr).not.toMatch(/private|anima_/);
});

it("keeps metrics from strangers and outposts", async () => {
  expect([(await scrape("wrong")).status, (await scrape(stack.outpostToken)).status]).toEqual([401, 403]);
});

it("answers a load balancer under any Host, with yes alone", async () => {
  const ask = (path) => request(stack.url + path, { headers: { host: "balancer.test" } });
  for (const path of ["/healthz", "/readyz"]) {
    const { statusCode, headers, body } = await ask(path);
    expect([statusCode, headers["anima-habitat"], await body.json()]).toEqual([200, undefined, { ok: true }]);
  }
  expect((await ask("/metrics")).statusCode).toBe(403);
  expect((await fetch(`${stack.url}/healthz`)).headers.has("anima-habitat")).toBe(true);
});

it("says that it is going away", async () => {
  const socket = new WebSocket(`${stack.url.replace("http", "ws")}/graphql`, "graphql-transport-ws");
  await once(socket, "open");
  const [[code], stopped] = await Promise.all([once(socket, "close"), stack.habitat.stop()]);
  expect([code, stopped.code, entries(stopped.stderr).at(-1).msg]).toEqual([1001, 0, "Habitat stopped"]);
  expect(stopped.stderr).not.toContain("Failed");
});

it("drops readiness first, and works on while it drains", async () => {
  const habitat = await stack.startHabitat({ env: { ANIMA_DRAIN_SECONDS: "300", ANIMA_LOG_FORMAT: "Text" } });
  habitat.child.kill();
  await habitat.printed(/^Habitat stopping signal="SIGTERM"$/m);
  expect((await fetch(`${stack.url}/readyz`)).status).toBe(503);
  expect(await stack.gql("{ __typename }")).toEqual({ __typename: "Query" });
  await habitat.stop("SIGKILL");
});

it.each(["ANIMA_LOG_LEVEL", "ANIMA_LOG_FORMAT", "ANIMA_DRAIN_SECONDS"])("refuses a wrong %s", async (name) => {
  const refused = await stack.run("anima", ["serve", "--port", "0"], { env: { [name]: "loud" } });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(`${name} is `) });
});

it("keeps `anima up` quiet", async () => {
  const up = stack.start("anima", ["up", "--port", "0", "--no-open"], { machine: "own", env: stack.modelEnv });
  await up.printed(/Ctrl\+C/);
  expect((await up.stop()).stderr).not.toMatch(/Habitat st|Outpost|"level"/);
});

it("logs a repeated failure once and then as a count, without secrets", () => {
  vi.useFakeTimers();
  vi.stubEnv("ANIMA_MODEL_API_KEY", "hidden-key");
  const written = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => void [vi.useRealTimers(), vi.unstubAllEnvs(), written.mockRestore()]);
  const report = failureReporter(createLogger({ format: "json", level: "info" }));
  const error = new Error(`hidden-key postgres://u:hidden@x@db/a?password=hidden anima_${"a".repeat(64)}`);
  for (let count = 0; count < 50; count++) report(error, "storing");
  try {
    JSON.parse("hidden words of a message");
  } catch (unparsed) {
    report(unparsed, "reading");
  }
  vi.runAllTimers();
  const log = written.mock.calls.join("\n");
  const msg = "Failed while storing: *** postgres://***@db/a?password=*** ***";
  expect(entries(log)).toMatchObject([{ msg, stack: expect.stringContaining("at ") }, {}, { msg, repeats: 49 }]);
  expect(log).not.toContain("hidden");
});

it("leaves tools and the time between turns out of a step's overhead", () => {
  const seen = [];
  let now;
  const time = timeSteps(
    (seconds) => seen.push(seconds),
    () => now,
  );
  for (const [type, at, stored] of [
    ["ModelResponded", 100, 102],
    ["ToolCallCompleted", 5000, 5001],
    ["ModelRequested", 5002, 5003],
    ["ModelResponded", 6000, 6001],
    ["TurnEnded", 6001, 6002],
    ["ModelRequested", 9000, 9001],
  ]) {
    now = stored;
    time({ type, stream: "conversation-a", at: new Date(at).toISOString() });
  }
  expect(seen).toEqual([0.005]);
});

it("gives the read models' lag as the age of the oldest event that they miss", async () => {
  const storage = await openStorage({ sqliteFile: join(stack.root, "lag.db") });
  onTestFinished(() => storage.close());
  const { follower } = await openReadModels(storage);
  const at = new Date(Date.now() - 3_600_000).toISOString();
  const data = { appId: "a", keyHash: "k" };
  await storage.log.append("outpost-a", EMPTY_HEAD, [{ type: "OutpostRegistered", data, actor: "a", at }]);
  expect(await follower.lag()).toBeGreaterThanOrEqual(3600);
  await follower.catchUp();
  expect(await follower.lag()).toBe(0);
});
