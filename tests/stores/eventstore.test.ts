import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { seal } from "../../events/hash-chain.ts";
import { EMPTY_HEAD } from "../../events/log.ts";
import { openStorage } from "../../events/storage.ts";
import { verifyLog } from "../../events/verify.ts";
import { openReadModels } from "../../projections/read-models.ts";
import { hasDocker } from "../support/docker.ts";
import { startEventStore } from "../support/eventstore.ts";
import { everything, logContract, note } from "./log-contract.ts";

const IMAGE = "eventstore/eventstore:24.10.0-bookworm-slim";
const folder = mkdtempSync(join(tmpdir(), "anima-"));
const newFile = () => join(folder, `${crypto.randomUUID()}.db`);
afterAll(() => rmSync(folder, { recursive: true }));

describe.skipIf(!hasDocker(IMAGE))(`EventStoreDB itself, which needs Docker and ${IMAGE}`, () => {
  let container;
  let storage;
  beforeAll(async () => {
    const { GenericContainer, Wait } = await import("testcontainers");
    container = await new GenericContainer(IMAGE)
      .withEnvironment({ EVENTSTORE_INSECURE: "true", EVENTSTORE_CLUSTER_SIZE: "1" })
      .withExposedPorts(2113)
      .withWaitStrategy(Wait.forHttp("/health/live", 2113).forStatusCode(204))
      .start();
    const eventStoreUrl = `esdb://${container.getHost()}:${container.getMappedPort(2113)}?tls=false`;
    storage = await openStorage({ sqliteFile: newFile(), eventStoreUrl });
  });
  afterAll(async () => {
    await storage?.close();
    await container?.stop();
  });

  logContract("EventStoreDB", () => storage);
});

describe("the EventStoreDB stand-in", () => {
  let server;
  let shared;
  beforeAll(async () => {
    server = await startEventStore();
    shared = await openStorage({ sqliteFile: newFile(), eventStoreUrl: server.url });
  });
  afterEach(() => {
    server.fault = undefined;
  });
  afterAll(async () => {
    await shared.close();
    server.stop();
  });
  async function open(sqliteFile = newFile(), eventStoreUrl = server.url) {
    const storage = await openStorage({ sqliteFile, eventStoreUrl });
    onTestFinished(() => storage.close());
    return storage;
  }
  async function another(options) {
    const other = await startEventStore(options);
    onTestFinished(() => other.stop());
    return other;
  }

  logContract("the stand-in", () => shared);

  it("stores an append once when its acknowledgement is lost", async () => {
    const { log } = await open();
    const faults = ["lose-answer", "lose-answer"];
    server.fault = () => faults.pop();
    const stored = await log.append("s", EMPTY_HEAD, [note("a"), note("b")]);
    expect([faults, await everything(log)]).toEqual([[], stored]);
  });

  it("takes a full append once the server allows for metadata, and until then names the setting", async () => {
    const full = [note("x".repeat(2 ** 20 - 11))];
    await expect(shared.log.append("full", EMPTY_HEAD, full)).rejects.toThrow("EVENTSTORE_MAX_APPEND_SIZE=8388608");
    const { log } = await open(newFile(), (await another({ maxAppendSize: 8_388_608 })).url);
    expect(await log.append("full", EMPTY_HEAD, full)).toHaveLength(1);
  });

  it("passes over what is not this Habitat's, and checkpoints past it", async () => {
    const storage = await open(newFile(), server.url);
    server.write("$stats-node", "$statsCollected", 450);
    const stored = await storage.log.append("s", EMPTY_HEAD, [note("mine")]);
    await shared.log.append("s", EMPTY_HEAD, [note("another Habitat's")]);
    expect((await storage.log.readAll(null, 1)).events).toEqual(stored);
    const { follower } = await openReadModels(storage);
    await follower.catchUp();
    server.write("orders-1", "Ordered", 450);
    await follower.catchUp();
    const { cursor } = await storage.db("checkpoints").first();
    expect(cursor).toContain(`${server.records().at(-1).position}`);
  });

  it("gives watchers its own events, and wakes them for others', across a drop and a restart", async () => {
    const own = await another();
    const file = newFile();
    const [{ log }, { log: other }] = [await open(file, own.url), await open(file, own.url)];
    let wake;
    const next = () => new Promise((resolve) => (wake = resolve));
    const add = async (to) => to.append("s", await to.head("s"), [note("")]);
    log.watch("s", (events) => wake(events));
    await next();
    const [heard, stored] = await Promise.all([next(), add(log)]);
    expect(heard).toEqual(stored);
    for (const disturb of [own.dropSubscriptions, () => Promise.resolve(own.stop()).then(own.start)]) {
      expect(await Promise.all([next(), disturb()])).toEqual([undefined, undefined]);
      expect((await Promise.all([next(), add(other)]))[0]).toBeUndefined();
    }
  });

  it("shows nothing of a restore that was cut off, and lets it be repeated", async () => {
    const storage = await open();
    const { log } = storage;
    const chain = (letter) =>
      seal("s", EMPTY_HEAD, Array(5).fill(note(letter.repeat(400_000)))).map(({ event }) => event);
    const faults = ["deny", undefined, undefined];
    server.fault = () => faults.pop();
    await expect(log.restore("s", [chain("a")])).rejects.toMatchObject({ code: "STORAGE_ERROR" });
    const { events, cursor } = await log.readAll(null, 10);
    expect([events, await log.read("s", { limit: 1 }), await log.readAt("s", [1, 3])]).toEqual([[], [], []]);
    expect(await log.head("s")).toEqual(EMPTY_HEAD);
    await expect(log.restore("s", [chain("b")])).rejects.toThrow("Repeat that import");
    await log.restore("s", [chain("a")]);
    expect((await everything(log, cursor)).map(({ pos }) => pos)).toEqual([1, 2, 3, 4, 5]);
    expect(await verifyLog(storage, new Map())).toEqual({ events: 5, streams: 1, faults: [] });
  });

  it("finishes an erasure that was cut off, and verifies before, during and after scavenging", async () => {
    const storage = await open();
    const { log, blobs } = storage;
    const head = (await log.append("s", EMPTY_HEAD, [note("a"), note("b"), note("c")])).at(-1);
    const blob = await blobs.put("s", Buffer.from("secret"));
    server.fault = (stream) => (stream.startsWith("$$") ? "deny" : undefined);
    const tombstone = { ...note("", "ConversationDeleted"), data: { previousHash: head.hash } };
    await expect(log.erase("s", head, tombstone)).rejects.toMatchObject({ code: "STORAGE_ERROR" });
    server.fault = undefined;
    for (const kept of [() => true, ({ revision }) => revision === 2, () => false]) {
      server.scavenge(kept);
      expect(await verifyLog(storage, new Map())).toEqual({ events: 1, streams: 1, faults: [] });
    }
    expect([await blobs.get(blob), await log.readAt("s", [1, 2, 3])]).toEqual([undefined, []]);
  });

  it("refuses a database that was used with another log, and never quotes a password", async () => {
    const [inSql, inServer] = [newFile(), newFile()];
    await (await open(inSql, "")).log.append("s", EMPTY_HEAD, [note("")]);
    await open(inServer);
    await expect(open(inSql)).rejects.toThrow("events are in its SQL database");
    await expect(open(inServer, "")).rejects.toThrow("Set ANIMA_EVENTSTORE_URL");
    await expect(open(inServer, (await another()).url)).rejects.toThrow("in another EventStoreDB");
    await expect(open(inServer, "http://admin:hunter2@127.0.0.1")).rejects.toThrow(/^(?!.*hunter2).*looks like esdb/s);
  });
});
