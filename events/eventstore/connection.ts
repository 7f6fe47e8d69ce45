import { setTimeout as delay } from "node:timers/promises";
import {
  type AppendExpectedRevision,
  END,
  ErrorType,
  type EventData,
  EventStoreDBClient,
  isCommandError,
  type ReadAllOptions,
  type ReadStreamOptions,
  type RecordedEvent,
  type StreamingRead,
  streamNameFilter,
} from "@eventstore/db-client";
import { AnimaError, messageOf, StorageOutage } from "../../domain/errors.ts";
import { storageError } from "../sql/errors.ts";

const RETRY_MS = [20, 200, 800, 2000];
const RESUBSCRIBE_MS = 250;
/** A follower may lag behind an append that was acknowledged. */
const LEADER = { requiresLeader: true };
const TRANSIENT: ErrorType[] = [
  ErrorType.UNAVAILABLE,
  ErrorType.DEADLINE_EXCEEDED,
  ErrorType.TIMEOUT,
  ErrorType.NOT_LEADER,
  ErrorType.CANCELLED,
];

/** Returns whether it wants more. */
type Visit = (record: RecordedEvent) => boolean;

const typeOf = (error: unknown) => (error instanceof Error && isCommandError(error) ? error.type : undefined);

function explain(error: unknown): AnimaError {
  if (error instanceof AnimaError) return error;
  switch (typeOf(error)) {
    case ErrorType.MAXIMUM_APPEND_SIZE_EXCEEDED:
      return new AnimaError(
        "BAD_INPUT",
        "Too large for EventStoreDB. Start it with EVENTSTORE_MAX_APPEND_SIZE=8388608.",
      );
    case ErrorType.ACCESS_DENIED:
      return new AnimaError(
        "STORAGE_ERROR",
        "EventStoreDB denied access. ANIMA_EVENTSTORE_URL needs a user in $admins.",
      );
    default:
      return storageError(new Error(`EventStoreDB: ${messageOf(error)}`, { cause: error }));
  }
}

function createClient(url: string): EventStoreDBClient {
  try {
    // Told that the server has no optional features, the client makes one call for each append. Its shared batch call
    // has no deadline on this side, and throws outside any promise when an answer arrives after a reconnection.
    return Object.assign(EventStoreDBClient.connectionString(url), { supports: async () => false });
  } catch {
    // The client's own message quotes the password.
    throw new AnimaError(
      "BAD_INPUT",
      "ANIMA_EVENTSTORE_URL looks like esdb://user:password@host:2113, and the certificate files it names must exist.",
    );
  }
}

async function visitEach(read: StreamingRead<{ event?: RecordedEvent }>, visit: Visit): Promise<void> {
  // The client may report a failure after the loop has been left.
  read.on("error", () => {});
  try {
    for await (const { event } of read) if (event && !visit(event)) return;
  } catch (error) {
    if (typeOf(error) !== ErrorType.STREAM_NOT_FOUND) throw error;
  } finally {
    read.cancel().catch(() => {});
  }
}

/** One Habitat's streams on a server, with retries and with Anima's errors. */
export class Connection {
  readonly #client: EventStoreDBClient;
  readonly #closing = new AbortController();

  constructor(
    url: string,
    private readonly prefix: string,
  ) {
    this.#client = createClient(url);
  }

  /** Anima's name for the record's stream, unless that is the server's or another application's. */
  streamOf({ streamId }: RecordedEvent): string | undefined {
    return streamId.startsWith(this.prefix) ? streamId.slice(this.prefix.length) : undefined;
  }

  async #retry<T>(work: () => Promise<T>): Promise<T> {
    for (let tries = 0; ; tries++) {
      try {
        return await work();
      } catch (error) {
        const wait = RETRY_MS[tries];
        const transient = TRANSIENT.some((type) => type === typeOf(error));
        // An unknown failure is worth these few tries, but may be for good.
        const worthTrying = transient || typeOf(error) === ErrorType.UNKNOWN;
        if (!worthTrying || wait === undefined || this.#closing.signal.aborted) {
          const explained = explain(error);
          throw transient ? new StorageOutage(explained.message, { cause: error }) : explained;
        }
        await delay(wait);
      }
    }
  }

  /** A retry sends the same ids with the same expected revision, which the server stores once. */
  append(stream: string, afterPos: number, events: EventData[]): Promise<unknown> {
    const expectedRevision: AppendExpectedRevision = afterPos === 0 ? "no_stream" : BigInt(afterPos - 1);
    return this.#retry(() =>
      this.#client.appendToStream(this.prefix + stream, events, { ...LEADER, expectedRevision }).catch((error) => {
        if (typeOf(error) !== ErrorType.WRONG_EXPECTED_VERSION) throw error;
        throw new AnimaError("CONFLICT", `${stream} is not at revision ${afterPos}.`);
      }),
    );
  }

  /** Hides the events before `pos` from reads of the stream, and lets a scavenge remove them. */
  truncateBefore(stream: string, pos: number): Promise<unknown> {
    return this.#retry(() => this.#client.setStreamMetadata(this.prefix + stream, { truncateBefore: pos - 1 }, LEADER));
  }

  /** Stops at the record that takes the data past `maxBytes`, or that is the `maxOwn`th of this Habitat's. */
  #collect(open: () => StreamingRead<{ event?: RecordedEvent }>, maxBytes: number, maxOwn = Infinity): Promise<Page> {
    return this.#retry(async () => {
      const records: RecordedEvent[] = [];
      let bytes = 0;
      let own = 0;
      const hasRoom = () => bytes < maxBytes && own < maxOwn;
      await visitEach(open(), (record) => {
        records.push(record);
        if (maxBytes < Infinity) bytes += Buffer.byteLength(record.isJson ? JSON.stringify(record.data) : record.data);
        if (this.streamOf(record) !== undefined) own++;
        return hasRoom();
      });
      return { records, cut: !hasRoom() };
    });
  }

  async read(stream: string, options: ReadStreamOptions, maxBytes = Infinity): Promise<RecordedEvent[]> {
    const open = () => this.#client.readStream(this.prefix + stream, { ...LEADER, ...options });
    return (await this.#collect(open, maxBytes)).records;
  }

  async last(stream: string): Promise<RecordedEvent | undefined> {
    return (await this.read(stream, { fromRevision: END, direction: "backwards", maxCount: 1 }))[0];
  }

  /** Every stream of the server, other applications' too: this client cannot filter a read. */
  readAll(options: ReadAllOptions, maxBytes: number, maxOwn: number): Promise<Page> {
    return this.#collect(() => this.#client.readAll({ ...LEADER, ...options }), maxBytes, maxOwn);
  }

  /** Reports new records until closed. `onGap` is called once live, and again whenever some may have been missed. */
  async subscribe(onRecord: (record: RecordedEvent) => void, onGap: () => void): Promise<void> {
    const { signal } = this.#closing;
    const filter = streamNameFilter({ prefixes: [this.prefix] });
    while (!signal.aborted) {
      const subscription = this.#client.subscribeToAll({ ...LEADER, fromPosition: END, filter });
      const stop = () => void subscription.unsubscribe().catch(() => {});
      signal.addEventListener("abort", stop);
      subscription.on("confirmation", onGap).on("caughtUp", onGap);
      subscription.on("error", () => {});
      try {
        for await (const { event } of subscription) if (event) onRecord(event);
      } catch {
        // Reads meet the same failure, and report it.
      }
      signal.removeEventListener("abort", stop);
      stop();
      await delay(RESUBSCRIBE_MS, undefined, { signal }).catch(() => {});
    }
  }

  close(): void {
    this.#closing.abort();
  }
}

interface Page {
  records: RecordedEvent[];
  /** It ended at a limit of its own, and more may follow. */
  cut: boolean;
}
