import { setTimeout as sleep } from "node:timers/promises";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import { lagOf } from "../lag.ts";
import type { Cursor, StoredEvent } from "../log.ts";
import type { Storage } from "../storage.ts";
import type { Publisher } from "./publisher.ts";
import type { KafkaTarget } from "./settings.ts";

/** Two rows of `checkpoints`: how far the log is published, and which node publishes it. */
const PUBLISHED = "kafka-relay";
const OWNER = "kafka-relay-node";
const BATCH = 2000;
/** Appends are gathered this long, so that a busy turn pays for few requests and checkpoints. */
const GATHER_MS = 100;
/** How soon another process's appends, or the death of the relaying node, are noticed. */
const POLL_MS = 1000;
/** kafkajs wakes every millisecond for as long as it is connected. */
const HANG_UP_MS = 5000;
const MAX_BACKOFF_MS = 5000;
/** A new topic or a change of leader costs an attempt or two, and is no news. */
const FAILURES_TO_REPORT = 4;

/** Publishes the log to Kafka, at least once and in order per stream. Nothing else ever waits for it. */
export class Relay {
  readonly #closing = new AbortController();
  readonly #running: Promise<void>;
  #session: { publisher: Publisher; end: AbortController } | undefined;
  #appended = true;
  #topicWorks = false;
  #lastSent = 0;
  /** The client would always begin with the first broker, which may be the one that is down. */
  #firstBroker = 0;

  constructor(
    private readonly storage: Pick<Storage, "db" | "log" | "cluster">,
    private readonly target: KafkaTarget,
    private readonly habitatId: string,
    private readonly onError: (error: unknown) => void,
  ) {
    this.#running = this.#run();
  }

  /** The age in seconds of the oldest event not yet published, by any node; 0 when caught up. */
  lag(): Promise<number> {
    return lagOf(this.storage, PUBLISHED);
  }

  async #run(): Promise<void> {
    const { signal } = this.#closing;
    const pause = (ms: number) => sleep(ms, undefined, { signal }).catch(() => {});
    const unwatch = this.storage.log.watch(null, () => {
      this.#appended = true;
    });
    for (let failures = 0; !signal.aborted;) {
      try {
        this.#appended = false;
        const ours = await this.#claim();
        const more = ours && (await this.#relayBatch());
        // Standing by says nothing of whether the outage is over.
        if (ours) failures = 0;
        if (more) continue;
        if (Date.now() - this.#lastSent > HANG_UP_MS) this.#hangUp();
        for (let waited = 0; waited < POLL_MS && !signal.aborted; waited += GATHER_MS) {
          await pause(GATHER_MS);
          if (ours && this.#appended) break;
        }
      } catch (error) {
        if (signal.aborted) break;
        if (++failures === FAILURES_TO_REPORT) this.#warn(`${messageOf(error)} (it keeps trying, and loses nothing)`);
        await this.#standDown();
        await pause(Math.min(GATHER_MS * 2 ** failures, MAX_BACKOFF_MS));
      }
    }
    unwatch();
  }

  #warn(message: string): void {
    this.onError(new AnimaError("STORAGE_ERROR", message));
  }

  async #read(name: string): Promise<Cursor | null | undefined> {
    return (await this.storage.db("checkpoints").where({ name }).first("cursor"))?.cursor;
  }

  async #readOrCreate(name: string): Promise<Cursor | null> {
    const cursor = await this.#read(name);
    if (cursor === undefined)
      await this.storage.db("checkpoints").insert({ name, version: 1, cursor: null }).onConflict("name").ignore();
    return cursor ?? null;
  }

  async #compareAndSet(name: string, from: string | null, to: string | null): Promise<boolean> {
    return (await this.storage.db("checkpoints").where({ name, cursor: from }).update({ cursor: to })) > 0;
  }

  /** Whether this node is the one that relays. It takes the place of a dead one. */
  async #claim(): Promise<boolean> {
    const { cluster } = this.storage;
    if (!cluster) return true;
    if (!cluster.joined) return false;
    const owner = await this.#readOrCreate(OWNER);
    if (owner === cluster.nodeId) return true;
    if (owner && (await cluster.liveNodes()).has(owner)) return false;
    return this.#compareAndSet(OWNER, owner, cluster.nodeId);
  }

  /** After a failure. Another node may reach the brokers where this one cannot. */
  async #standDown(): Promise<void> {
    this.#hangUp();
    this.#topicWorks = false;
    this.#firstBroker = (this.#firstBroker + 1) % this.target.brokers.length;
    const { cluster } = this.storage;
    if (cluster) await this.#compareAndSet(OWNER, cluster.nodeId, null).catch(() => {});
  }

  /** Resolves to whether more may be waiting. */
  async #relayBatch(): Promise<boolean> {
    const from = await this.#readOrCreate(PUBLISHED);
    const { events, cursor, atEnd } = await this.storage.log.readAll(from, BATCH);
    // A log that others share moves on without any event of ours.
    if (cursor === from) return false;
    if (events.length > 0) await this.#publish(events);
    // A node that was frozen and replaced meanwhile has sent only duplicates, and must not move the checkpoint back.
    await this.#compareAndSet(PUBLISHED, from, cursor);
    return !atEnd;
  }

  async #publish(events: StoredEvent[]): Promise<void> {
    const { Publisher } = await import("./publisher.ts");
    const { signal } = this.#closing;
    signal.throwIfAborted();
    if (!this.#session) {
      const { brokers } = this.target;
      const target = { ...this.target, brokers: [...brokers.slice(this.#firstBroker), ...brokers] };
      const end = new AbortController();
      const publisher = new Publisher(target, this.habitatId, end.signal, ({ stream, pos }) =>
        this.#warn(`Event ${pos} of ${stream} went without its data: raise the topic's max.message.bytes.`),
      );
      this.#session = { publisher, end };
    }
    const { publisher, end } = this.#session;
    const send = async () => {
      const refusal = this.#topicWorks ? undefined : await publisher.createTopic();
      await publisher.publish(events).catch((error) => {
        throw refusal ? new Error(`${messageOf(error)}; the topic could not be created: ${refusal}`) : error;
      });
    };
    // Closing does not depend on how the client takes the loss of its sockets.
    await new Promise<void>((resolve, reject) => {
      const abort = () => reject(end.signal.reason);
      end.signal.addEventListener("abort", abort);
      send()
        .then(resolve, reject)
        .finally(() => end.signal.removeEventListener("abort", abort));
    });
    this.#topicWorks = true;
    this.#lastSent = Date.now();
  }

  #hangUp(): void {
    this.#session?.end.abort();
    this.#session = undefined;
  }

  /** What is not published yet waits for the next start, or for another node. */
  async close(): Promise<void> {
    this.#closing.abort();
    this.#hangUp();
    await this.#running;
  }
}
