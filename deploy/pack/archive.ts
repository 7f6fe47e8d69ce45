import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { open } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { Header } from "tar";

/** One file of the pack, copied from `path` or holding `text`. */
export type Part = { name: string; executable?: boolean } & ({ path: string } | { text: string });

const BLOCK = 512;
const CHUNK = 1 << 20;

/** Owner, time and mode are fixed, so that the same contents give the same checksum. */
function header({ name, executable }: Part, size: number): Buffer {
  const block = Buffer.alloc(BLOCK);
  const mode = executable ? 0o755 : 0o644;
  // GNU tar warns about files dated at the epoch.
  new Header({ path: name, type: "File", size, mode, uid: 0, gid: 0, mtime: new Date("2020-01-01Z") }).encode(block);
  return block;
}

async function* tarOf(parts: Part[]): AsyncGenerator<Buffer> {
  for (const part of parts) {
    let size: number;
    if ("text" in part) {
      size = Buffer.byteLength(part.text);
      yield header(part, size);
      yield Buffer.from(part.text);
    } else {
      const file = await open(part.path);
      try {
        ({ size } = await file.stat());
        yield header(part, size);
        yield* file.createReadStream({ highWaterMark: CHUNK, autoClose: false });
      } finally {
        await file.close();
      }
    }
    yield Buffer.alloc((BLOCK - (size % BLOCK)) % BLOCK);
  }
  yield Buffer.alloc(2 * BLOCK);
}

/** Writes a .tar.gz, and gives its SHA-256 and size. */
export async function writeArchive(parts: Part[], path: string): Promise<{ checksum: string; bytes: number }> {
  const hash = createHash("sha256");
  const file = createWriteStream(path);
  const gzip = createGzip({ level: 1, chunkSize: CHUNK });
  const written = pipeline(tarOf(parts), gzip, file);
  gzip.on("data", (chunk: Buffer) => hash.update(chunk));
  await written;
  return { checksum: hash.digest("hex"), bytes: file.bytesWritten };
}
