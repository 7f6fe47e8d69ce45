import { type Position, type ReadAllOptions, START } from "@eventstore/db-client";
import { AnimaError } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { Cursor, ReadRange } from "../log.ts";
import type { Connection } from "./connection.ts";
import { decode, type Entry, posOf } from "./records.ts";

const BATCH_BYTES = 8 * LIMITS.appendBytes;
/** So that a small limit does not crawl through other applications' events. */
const MIN_PAGE = 200;

/** A stream's entries, staged or not. */
export async function readEntries(connection: Connection, stream: string, range: ReadRange): Promise<Entry[]> {
  const { afterPos = 0, toPos = Infinity, limit, maxBytes } = range;
  const from = Math.max(afterPos, 0);
  const maxCount = Math.min(limit, toPos - from);
  if (maxCount <= 0) return [];
  const records = await connection.read(stream, { fromRevision: BigInt(from), maxCount }, maxBytes);
  // A read that starts in a truncated part gives what follows it.
  return records.filter((record) => posOf(record) <= toPos).map((record) => decode(stream, record));
}

/** After the record at `position`, or, while its restored stream is being given, after that stream's event `within`. */
const cursorAt = ({ commit, prepare }: Position, within?: number): Cursor =>
  [commit, prepare, ...(within === undefined ? [] : [within])].join(":");

function parseCursor(cursor: Cursor): { position: Position; within?: number } {
  const [, commit, prepare, within] = /^(\d+):(\d+)(?::(\d+))?$/.exec(cursor) ?? [];
  if (!commit || !prepare) throw new AnimaError("STORAGE_ERROR", `${cursor} is no place in EventStoreDB's log.`);
  return {
    position: { commit: BigInt(commit), prepare: BigInt(prepare) },
    within: within ? Number(within) : undefined,
  };
}

/** One step through `$all`, which may find nothing of Anima's. A staged stream appears, whole, at its commit. */
export async function readPage(connection: Connection, after: Cursor | null, limit: number) {
  const from = after === null ? undefined : parseCursor(after);
  const maxCount = Math.max(limit, MIN_PAGE) + 1;
  const options: ReadAllOptions = { fromPosition: from?.position ?? START, maxCount };
  // More than the largest record that a server takes, so a page always gets past the one at the cursor.
  const { records, cut } = await connection.readAll(options, 2 * BATCH_BYTES + 1, limit + 1);
  const entries: Entry[] = [];
  let cursor = after;
  let bytes = 0;
  const more = () => ({ entries, cursor, atEnd: false });
  for (const record of records) {
    const { position } = record;
    if (!position) throw new AnimaError("STORAGE_ERROR", "EventStoreDB gave an event without its position.");
    // A read includes the record at its starting position.
    if (cursorAt(position) === after) continue;
    if (entries.length >= limit || bytes >= BATCH_BYTES) return more();
    const stream = connection.streamOf(record);
    const entry = stream === undefined ? undefined : decode(stream, record);
    if (entry?.role === "commit") {
      if (entries.length > 0) return more();
      const afterPos = cursorAt(position, from?.within) === after ? from?.within : 0;
      const range = { afterPos, toPos: entry.event.pos, limit, maxBytes: BATCH_BYTES };
      for (const each of await readEntries(connection, entry.event.stream, range)) entries.push(each);
      const reached = entries.at(-1)?.event.pos;
      cursor = cursorAt(position, reached === entry.event.pos ? undefined : reached);
      return more();
    }
    if (entry && entry.role !== "staged") {
      entries.push(entry);
      bytes += entry.bytes;
    }
    cursor = cursorAt(position);
  }
  return { entries, cursor, atEnd: !cut && records.length < maxCount };
}
