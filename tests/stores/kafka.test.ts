import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import Database from "better-sqlite3";
import kafkajs from "kafkajs";
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { ROOT } from "../../deploy/build/bundle.ts";
import { updateConfig } from "../../deploy/home/config-file.ts";
import { configPath } from "../../deploy/home/connection.ts";
import { LIMITS } from "../../domain/limits.ts";
import { TOPIC } from "../../events/kafka/publisher.ts";
import { Relay } from "../../events/kafka/relay.ts";
import { EMPTY_HEAD } from "../../events/log.ts";
import { openStorage } from "../../events/storage.ts";
import { databaseFile } from "../../habitat-api/config.ts";
import { startEventStore } from "../support/eventstore.ts";
import { kafkaClient, startKafka } from "../support/kafka.ts";
import { addNode } from "../support/nodes.ts";
import { PATIENCE_MS } from "../support/patience.ts";
import { freePort } from "../support/ports.ts";
import { startPostgres } from "../support/postgres.ts";
import { cleanEnv } from "../support/processes.ts";
import { describeWith } from "../support/requires.ts";
import { createSandbox, startStack } from "../support/stack.ts";
import { note } from "./log-contract.ts";

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ConfigResourceTypes, ResourcePatternTypes } = kafkajs;

async function closing(opening) {
  const opened = await opening;
  onTestFinished(() => opened.close());
  return opened;
}
const stackWith = (options) => closing(startStack({ probe: false, ...options }));
const storageOf = (stack) => closing(openStorage({ sqliteFile: databaseFile(stack.home()) }));
const talk = async (stack) => (await stack.converse()).turn([{ text: "你好" }]);
/** Text that hardly compresses. */
const noise = (length) => randomBytes(length).toString("base64").slice(0, length);
const complaints = ({ stderr }) => stderr.split("\n").filter((line) => line.includes("Kafka"));

/** A relay in this process, on an empty log. */
async function startRelay(brokers) {
  const storage = await closing(openStorage({ sqliteFile: join((await closing(createSandbox())).root, "log.db") }));
  const errors = [];
  const habitatId = await storage.settings.get("habitat_id");
  const relay = await closing(new Relay(storage, { brokers }, habitatId, ({ message }) => errors.push(message)));
  return { storage, relay, errors };
}

it("starts, runs a turn and stops while a broker accepts connections and says nothing", async () => {
  const silent = createServer((socket) => socket.on("error", () => {}).resume());
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => silent.close());
  const reached = once(silent, "connection");
  const stack = await stackWith({ habitatEnv: { ANIMA_KAFKA_BROKERS: `127.0.0.1:${silent.address().port}` } });
  expect((await talk(stack)).outcome).toBe("completed");
  await reached;
  expect(await stack.habitat.stop()).toMatchObject({ code: 0 });
  expect(complaints(stack.habitat)).toEqual([]);
});

describeWith("kafka", "the Kafka relay", (program) => {
  let kafka;
  let reader;
  const records = [];

  async function administer(work) {
    const admin = kafkaClient(kafka.brokers).admin();
    await admin.connect();
    return work(admin).finally(() => admin.disconnect());
  }

  /** Reads the topic from where the last reader stopped. */
  async function startReader() {
    reader = kafkaClient(kafka.brokers).consumer({ groupId: "test", maxWaitTimeInMs: 100 });
    await reader.subscribe({ topics: [TOPIC], fromBeginning: true });
    await reader.run({
      eachMessage: async ({ message }) => records.push({ key: `${message.key}`, ...JSON.parse(message.value) }),
    });
  }

  /** Waits until the topic has the whole log. Gives its records, with any repeats. */
  async function relayed({ log, settings }) {
    const habitat = await settings.get("habitat_id");
    const ours = () => records.filter((record) => record.habitat === habitat);
    let events;
    // The log is read each time, since a title is written after its turn has ended.
    const unsent = async () => {
      events = [];
      for (let batch; !batch?.atEnd; events.push(...batch.events))
        batch = await log.readAll(batch?.cursor ?? null, 100_000);
      return events.length - new Set(ours().map(({ id }) => id)).size;
    };
    await expect.poll(unsent).toBe(0);
    const firsts = [...new Map(ours().map((record) => [record.id, record])).values()];
    // A stable sort, which keeps each stream in the order of its arrival.
    const byStream = (list) => list.toSorted((a, b) => a.stream.localeCompare(b.stream));
    const omitted = new Set(firsts.filter(({ dataOmitted }) => dataOmitted).map(({ id }) => id));
    expect(byStream(firsts)).toEqual(
      byStream(events).map(({ hash, data, ...event }) => ({
        ...{ key: event.stream, id: hash, habitat, ...event },
        ...(omitted.has(hash) ? { dataOmitted: true } : { data }),
      })),
    );
    return ours();
  }

  beforeAll(async () => {
    kafka = await startKafka(program);
  });
  afterAll(async () => {
    await reader?.disconnect();
    await kafka.close();
  });

  it("writes over TLS with a password, and creates the topic only where it may", async () => {
    const writer = {
      resourceType: AclResourceTypes.TOPIC,
      resourceName: TOPIC,
      resourcePatternType: ResourcePatternTypes.LITERAL,
      principal: `User:${kafka.secure.kafkaSasl.username}`,
      host: "*",
      operation: AclOperationTypes.WRITE,
      permissionType: AclPermissionTypes.ALLOW,
    };
    await administer((admin) => admin.createAcls({ acl: [writer] }));
    const stack = await stackWith({ prepare: (home) => updateConfig(configPath(home, "habitat"), kafka.secure) });
    await talk(stack);
    await stack.habitat.printed(/the topic could not be created: .*authoriz/i);

    const { storage } = await startRelay([`127.0.0.1:${await freePort()}`, kafka.brokers]);
    await storage.log.append("first", EMPTY_HEAD, [note("one")]);
    await expect.poll(() => administer((admin) => admin.listTopics())).toContain(TOPIC);
    await startReader();
    await relayed(storage);
    await relayed(await storageOf(stack));
    expect(complaints(stack.habitat)).toHaveLength(1);
    expect(stack.habitat.stderr).not.toContain(kafka.secure.kafkaSasl.password);
  });

  it("relays a log in EventStoreDB, with its forks and deletions, across a restart of that server", async () => {
    const server = await startEventStore();
    onTestFinished(() => server.stop());
    const stack = await stackWith({ env: { ANIMA_EVENTSTORE_URL: server.url, ANIMA_KAFKA_BROKERS: kafka.brokers } });
    const storage = await closing(openStorage({ sqliteFile: databaseFile(stack.home()), eventStoreUrl: server.url }));
    const original = await stack.converse();
    const { pos } = await original.turn([{ text: "Before." }]);
    const fork = stack.conversation((await original.mutate("forkConversation", `pos: ${pos}`)).id);
    await relayed(storage);
    server.stop();
    await server.start();
    await fork.turn([{ text: "After." }]);
    await relayed(storage);
    await original.mutate("deleteConversation", "", "");
    const last = () => records.findLast(({ stream }) => stream.endsWith(original.id));
    await expect.poll(() => last().type).toBe("ConversationDeleted");
    expect(stack.habitat.stderr).not.toContain("TimeoutNegativeWarning");
  });

  it("sends the largest event whole, and past a smaller limit without its data", async () => {
    const { storage, errors } = await startRelay([kafka.brokers]);
    const large = note(noise(LIMITS.appendBytes - JSON.stringify(note("").data).length));
    await storage.log.append("whole", EMPTY_HEAD, [large]);
    expect((await relayed(storage)).map(({ data }) => data?.text.length)).toEqual([large.data.text.length]);

    const limit = (value) =>
      administer(async (admin) => {
        const topic = { type: ConfigResourceTypes.TOPIC, name: TOPIC };
        await admin.alterConfigs({ resources: [{ ...topic, configEntries: [{ name: "max.message.bytes", value }] }] });
        const read = () => admin.describeConfigs({ resources: [{ ...topic, configNames: ["max.message.bytes"] }] });
        await expect.poll(async () => (await read()).resources[0].configEntries[0].configValue).toBe(value);
      });
    await limit("50000");
    onTestFinished(() => limit("2000000"));
    const sizes = [30_000, 30_000, 30_000, 200_000, 10];
    await storage.log.append(
      "cut",
      EMPTY_HEAD,
      sizes.map((size) => note(noise(size))),
    );
    expect((await relayed(storage)).filter(({ dataOmitted }) => dataOmitted)).toMatchObject([{ pos: 4 }]);
    await expect.poll(() => errors).toEqual([expect.stringContaining("Event 4 of cut went without its data")]);
  });

  describeWith("postgres", "with several nodes", (postgresProgram) => {
    it("has one node publish, and another once that one is killed", async () => {
      const databaseUrl = await (await closing(startPostgres(postgresProgram))).createDatabase();
      const stack = await stackWith({ env: { ANIMA_DATABASE_URL: databaseUrl, ANIMA_KAFKA_BROKERS: kafka.brokers } });
      const storage = await closing(openStorage({ databaseUrl }));
      const cursorOf = async (name) => (await storage.db("checkpoints").where({ name }).first())?.cursor;
      await talk(stack);
      await relayed(storage);
      const first = await cursorOf("kafka-relay-node");
      await Promise.all([addNode(stack, "node2"), addNode(stack, "node3")]);
      const write = async (stream) => {
        for (let head = EMPTY_HEAD; head.pos < 100;) [head] = await storage.log.append(stream, head, [note("")]);
        const sent = (await relayed(storage)).filter((record) => record.stream === stream);
        await expect.poll(() => cursorOf("kafka-relay")).toBe((await storage.log.readAll(null, 100_000)).cursor);
        return sent;
      };
      expect(await write("before")).toHaveLength(100);
      await stack.habitat.stop("SIGKILL");
      expect(await write("after")).toHaveLength(100);
      expect(await cursorOf("kafka-relay-node")).not.toBe(first);
    });
  });

  it("keeps an audit trail whole through an outage, a killed Habitat, repeats and a restart", async () => {
    const env = { ANIMA_KAFKA_BROKERS: kafka.brokers };
    const stack = await stackWith({ habitatEnv: env });
    const storage = await storageOf(stack);
    const habitat = await storage.settings.get("habitat_id");
    const file = join(stack.root, "audit.db");
    function startConsumer() {
      const args = [join(ROOT, "deploy/examples/audit-consumer.mjs"), file];
      const child = spawn(process.execPath, args, { env: cleanEnv(stack.root, env), stdio: "inherit" });
      const exited = once(child, "exit");
      const stop = (signal) => {
        child.kill(signal);
        return exited;
      };
      onTestFinished(() => stop("SIGKILL"));
      return stop;
    }
    function trail() {
      const db = new Database(file, { fileMustExist: true });
      try {
        return db.prepare("select id from trail where habitat = ? order by id").pluck().all(habitat);
      } finally {
        db.close();
      }
    }
    const logged = async () => (await storage.log.readAll(null, 100_000)).events.map(({ hash }) => hash).sort();
    const trailIsWhole = () =>
      vi.waitFor(async () => expect(trail()).toEqual(await logged()), { timeout: PATIENCE_MS });
    const stopConsumer = startConsumer();
    const conversation = await stack.converse();
    await conversation.turn([{ text: "Before." }]);
    await relayed(storage);
    await trailIsWhole();
    expect(await stopConsumer("SIGTERM")).toEqual([0, null]);

    await reader.disconnect();
    await kafka.stop("SIGKILL");
    expect((await conversation.turn([{ text: "During." }])).outcome).toBe("completed");
    const bystander = await startRelay([kafka.brokers]);
    const at = new Date(Date.now() - 60_000).toISOString();
    await bystander.storage.log.append("waiting", EMPTY_HEAD, [{ ...note(""), at }]);
    expect(await bystander.relay.lag()).toBeGreaterThanOrEqual(60);
    await stack.habitat.printed(/relaying events to Kafka/);
    await stack.habitat.stop("SIGKILL");
    // The worst that a kill can do: events were sent, and their checkpoint was not saved.
    await storage.db("checkpoints").where({ name: "kafka-relay" }).update({ cursor: null });
    await stack.startHabitat();
    expect((await talk(stack)).outcome).toBe("completed");

    await kafka.start();
    await startReader();
    startConsumer();
    expect((await relayed(storage)).length).toBeGreaterThan((await logged()).length);
    await trailIsWhole();
    await expect.poll(() => bystander.relay.lag()).toBe(0);
    expect(bystander.errors).toHaveLength(1);

    const before = await logged();
    await conversation.mutate("deleteConversation", "", "");
    await expect.poll(trail).toEqual(expect.arrayContaining([...before, ...(await logged())]));
    const last = () => records.findLast(({ stream }) => stream.endsWith(conversation.id));
    await expect.poll(() => last().type).toBe("ConversationDeleted");
    expect(stack.habitat.stderr).not.toContain("TimeoutNegativeWarning");
  });
});
