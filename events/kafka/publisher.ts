import "./idle-timer.ts";
import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import net from "node:net";
import tls from "node:tls";
import kafkajs, { type Kafka, type Producer } from "kafkajs";
import { messageOf } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { StoredEvent } from "../log.ts";
import type { KafkaTarget } from "./settings.ts";

export const TOPIC = "anima.events";
const PARTITIONS = 6;
/** Half of what a broker takes by default. */
const REQUEST_BYTES = 512 * 1024;
const TIMEOUT_MS = 10_000;

interface Pending {
  event: StoredEvent;
  value: string;
}

const isTooLarge = (error: unknown): boolean =>
  error instanceof Error && "type" in error && /^(MESSAGE|RECORD_LIST)_TOO_LARGE$/.test(String(error.type));

function tlsOptions(setting: KafkaTarget["tls"]): tls.ConnectionOptions | boolean | undefined {
  if (typeof setting !== "object") return setting;
  const [ca, cert, key] = [setting.caFile, setting.certFile, setting.keyFile].map((path) => path && readFileSync(path));
  return { ca, cert, key };
}

/**
 * One session with the brokers, which `signal` ends at once, whatever they are doing. It sends one request at a time
 * and never retries, so a failure cannot reorder a stream. After a failure, start another.
 */
export class Publisher {
  readonly #kafka: Kafka;
  readonly #producer: Producer;

  constructor(
    target: KafkaTarget,
    private readonly habitatId: string,
    signal: AbortSignal,
    private readonly onOmitted: (event: StoredEvent) => void,
  ) {
    setMaxListeners(0, signal);
    this.#kafka = new kafkajs.Kafka({
      clientId: "anima-relay",
      brokers: target.brokers,
      ssl: tlsOptions(target.tls),
      // Its type is a union with one member for each mechanism, though these three take the same fields.
      sasl: target.sasl as kafkajs.SASLOptions | undefined,
      logLevel: kafkajs.logLevel.NOTHING,
      retry: { retries: 0 },
      connectionTimeout: TIMEOUT_MS,
      requestTimeout: TIMEOUT_MS,
      // The library's own disconnect waits for the requests in flight.
      socketFactory({ host, port, ssl, onConnect }) {
        signal.throwIfAborted();
        const address = { host, port, signal };
        const servername = net.isIP(host) ? undefined : host;
        const socket = ssl
          ? tls.connect({ ...address, servername, ...ssl }, onConnect)
          : net.connect(address, onConnect);
        return socket.setNoDelay();
      },
    });
    this.#producer = this.#kafka.producer({
      allowAutoTopicCreation: false,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    });
  }

  /** Resolves to the brokers' reason if they refuse, which matters only if the topic then proves to be missing. */
  async createTopic(): Promise<string | undefined> {
    const admin = this.#kafka.admin();
    await admin.connect();
    const configEntries = [{ name: "max.message.bytes", value: String(2 * LIMITS.appendBytes) }];
    const refusal = await admin
      .createTopics({
        topics: [{ topic: TOPIC, numPartitions: PARTITIONS, replicationFactor: -1, configEntries }],
        waitForLeaders: false,
      })
      .then(
        () => undefined,
        (error) => messageOf(error.errors?.[0] ?? error),
      );
    await admin.disconnect();
    return refusal;
  }

  /** Resolves once every in-sync replica has them all. */
  async publish(events: StoredEvent[]): Promise<void> {
    await this.#producer.connect();
    let request: Pending[] = [];
    let bytes = 0;
    for (const event of events) {
      const value = this.#envelope(event, { data: event.data });
      const size = Buffer.byteLength(value);
      if (request.length > 0 && bytes + size > REQUEST_BYTES) {
        await this.#sendSplitting(request);
        [request, bytes] = [[], 0];
      }
      request.push({ event, value });
      bytes += size;
    }
    await this.#sendSplitting(request);
  }

  #envelope({ hash, stream, pos, type, version, at, actor }: StoredEvent, body: object): string {
    return JSON.stringify({ id: hash, habitat: this.habitatId, stream, pos, type, version, at, actor, ...body });
  }

  /** The topic's size limit may be anything, and no event may hold up those after it. */
  async #sendSplitting(request: Pending[]): Promise<void> {
    try {
      await this.#send(request);
    } catch (error) {
      const [first, second] = request;
      if (!isTooLarge(error) || !first) throw error;
      if (second) {
        const half = request.length >> 1;
        await this.#sendSplitting(request.slice(0, half));
        return this.#sendSplitting(request.slice(half));
      }
      const { event } = first;
      await this.#send([{ event, value: this.#envelope(event, { dataOmitted: true }) }]);
      this.onOmitted(event);
    }
  }

  async #send(request: Pending[]): Promise<void> {
    await this.#producer.send({
      topic: TOPIC,
      acks: -1,
      timeout: TIMEOUT_MS,
      compression: kafkajs.CompressionTypes.GZIP,
      messages: request.map(({ event, value }) => ({ key: event.stream, value })),
    });
  }
}
