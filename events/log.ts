import type { AnyEvent, Recorded } from "../domain/event.ts";
import { LIMITS } from "../domain/limits.ts";

/** The end of a stream: what an append expects, and what the next hash chains to. */
export interface Head {
  pos: number;
  hash: string;
}
export const EMPTY_HEAD: Head = { pos: 0, hash: "" };

export type NewEvent<E extends AnyEvent = AnyEvent> = E & { actor: string; at: string };

/** An event with its place in the hash chain. */
export type StoredEvent<E extends AnyEvent = AnyEvent> = Recorded<E> & {
  stream: string;
  version: number;
  hash: string;
};

/** A place in the order of all events. Only the store that gave it can read it. */
export type Cursor = string;

export interface Batch {
  events: StoredEvent[];
  cursor: Cursor | null;
  /** It holds everything that was durable when it was asked for. `false` promises nothing. */
  atEnd: boolean;
}

export interface ReadRange {
  afterPos?: number;
  toPos?: number;
  limit: number;
  /** Stop at the event that takes the batch's data past this size. */
  maxBytes?: number;
}

export interface EventLog {
  /**
   * Chains and stores `events` after `expected`, all or none, and resolves once they are durable.
   * Throws CONFLICT when the stream has moved on, BAD_INPUT past `LIMITS.appendBytes`, else STORAGE_ERROR.
   */
  append<E extends AnyEvent>(stream: string, expected: Head, events: NewEvent<E>[]): Promise<StoredEvent<E>[]>;
  /** Stores a whole stream that is chained already, as it is, all or none. Throws CONFLICT if the stream exists. */
  restore(stream: string, events: AsyncIterable<StoredEvent[]> | Iterable<StoredEvent[]>): Promise<void>;
  /** Appends `tombstone`, then erases every event before it, and the blobs that no other stream refers to. */
  erase(stream: string, expected: Head, tombstone: NewEvent): Promise<void>;
  read(stream: string, range: ReadRange): Promise<StoredEvent[]>;
  /** The events at these positions, in stream order. */
  readAt(stream: string, positions: number[]): Promise<StoredEvent[]>;
  head(stream: string): Promise<Head>;
  /** Events of all streams in commit order, never skipping one. An empty batch means caught up. */
  readAll(after: Cursor | null, limit: number): Promise<Batch>;
  /**
   * Calls `listener` after each append to `stream` (`null`: to any) is durable, whoever made it. `events` is given
   * when the store has them at hand; otherwise read. Returns the function that stops it.
   */
  watch(stream: string | null, listener: (events?: StoredEvent[]) => void): () => void;
  close(): Promise<void>;
}

/** Large content, stored once under its SHA-256 and kept while any stream refers to it. */
export interface BlobStore {
  put(stream: string, bytes: Uint8Array): Promise<string>;
  /** Makes `stream` refer to stored blobs too. */
  link(stream: string, hashes: Iterable<string>): Promise<void>;
  get(hash: string): Promise<Buffer | undefined>;
}

/** The whole of a stream, or the part of it in `range`, in batches of bounded size. */
export async function* readStream(
  log: EventLog,
  stream: string,
  { afterPos = 0, toPos }: Pick<ReadRange, "afterPos" | "toPos"> = {},
): AsyncGenerator<StoredEvent[]> {
  for (let batches = 1; ; batches++) {
    const events = await log.read(stream, { afterPos, toPos, limit: 2000, maxBytes: 4 * LIMITS.appendBytes });
    const last = events.at(-1);
    if (!last) return;
    yield events;
    afterPos = last.pos;
    // SQLite answers without leaving the event loop, which a long stream would otherwise hold.
    if (batches > 1) await new Promise(setImmediate);
  }
}
