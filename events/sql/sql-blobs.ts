import { hash as digest } from "node:crypto";
import type { Knex } from "knex";
import type { BlobStore } from "../log.ts";
import { storageError } from "./errors.ts";
import { insertRows } from "./rows.ts";

export class SqlBlobStore implements BlobStore {
  constructor(private readonly db: Knex) {}

  async put(stream: string, bytes: Uint8Array): Promise<string> {
    const hash = digest("sha256", bytes);
    await this.db
      .transaction(async (trx) => {
        const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
        await trx("blobs").insert({ hash, bytes: buffer }).onConflict().ignore();
        await trx("blob_refs").insert({ stream, hash }).onConflict().ignore();
      })
      .catch((error) => Promise.reject(storageError(error)));
    return hash;
  }

  async link(stream: string, hashes: Iterable<string>): Promise<void> {
    const rows = [...hashes].map((hash) => [stream, hash]);
    await this.db.transaction((trx) =>
      insertRows(trx, "blob_refs", ["stream", "hash"], rows, "on conflict do nothing"),
    );
  }

  async get(hash: string): Promise<Buffer | undefined> {
    const row: { bytes: Buffer } | undefined = await this.db("blobs").where({ hash }).first("bytes");
    return row?.bytes;
  }
}

/** Drops a stream's references, and the blobs that had no other. */
export async function releaseBlobs(trx: Knex, stream: string): Promise<void> {
  const others = trx("blob_refs").whereRaw("blob_refs.hash = blobs.hash").whereNot({ stream });
  await trx("blobs").whereIn("hash", trx("blob_refs").where({ stream }).select("hash")).whereNotExists(others).delete();
  await trx("blob_refs").where({ stream }).delete();
}
