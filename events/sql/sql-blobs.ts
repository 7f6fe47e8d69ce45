import { hash as digest } from "node:crypto";
import type { Knex } from "knex";
import type { BlobStore } from "../log.ts";
import { storageError } from "./errors.ts";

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

  async get(hash: string): Promise<Buffer | undefined> {
    const row: { bytes: Buffer } | undefined = await this.db("blobs").where({ hash }).first("bytes");
    return row?.bytes;
  }
}
