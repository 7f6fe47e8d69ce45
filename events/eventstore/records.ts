import { hash, randomUUID } from "node:crypto";
import type { JSONEventData, RecordedEvent } from "@eventstore/db-client";
import { z } from "zod";
import { AnimaError } from "../../domain/errors.ts";
import type { Sealed } from "../hash-chain.ts";
import type { StoredEvent } from "../log.ts";
import { fromRow } from "../sql/rows.ts";

const metadata = z.object({
  version: z.int(),
  at: z.string(),
  actor: z.string(),
  hash: z.string(),
  /**
   * The server is atomic for one append only, so longer work is marked. A `staged` event counts once the stream has
   * its `commit`. A `tombstone` erases the events before it.
   */
  role: z.enum(["staged", "commit", "tombstone"]).optional(),
});
export type Role = z.infer<typeof metadata>["role"];

export interface Entry {
  event: StoredEvent;
  role: Role;
  bytes: number;
}

export const posOf = ({ revision }: RecordedEvent): number => Number(revision) + 1;

export function decode(stream: string, record: RecordedEvent): Entry {
  const pos = posOf(record);
  const parsed = metadata.safeParse(record.metadata).data;
  if (!parsed) throw new AnimaError("STORAGE_ERROR", `Event ${pos} of ${stream} was not written by Anima.`);
  const { role, version, actor } = parsed;
  const data = JSON.stringify(record.data);
  const row = { seq: 0, stream, pos, type: record.type, version, actor, data };
  const event = fromRow({ ...row, at: Date.parse(parsed.at), hash: parsed.hash });
  return { event, role, bytes: Buffer.byteLength(data) };
}

/**
 * The server takes an append whose ids it already has for a retry, and reports success. The ids are therefore salted
 * for each call: of two writers that race with identical events, one must still lose.
 */
export function encode(sealed: Sealed[], roleOf: (pos: number) => Role = () => undefined): JSONEventData[] {
  const salt = randomUUID();
  return sealed.map(({ event: { type, pos, version, at, actor, hash: own }, json }) => ({
    id: hash("sha256", salt + own).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5"),
    contentType: "application/json",
    type,
    data: JSON.parse(json),
    metadata: { version, at, actor, hash: own, role: roleOf(pos) },
  }));
}

/** As the server counts it against its limit for one append. */
export const sizeOf = ({ type, data, metadata }: JSONEventData): number =>
  2 * type.length + Buffer.byteLength(JSON.stringify(data) + JSON.stringify(metadata));
