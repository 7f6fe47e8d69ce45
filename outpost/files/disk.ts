import { closeSync, constants, openSync, read, readFileSync, readSync, type Stats } from "node:fs";
import { promisify } from "node:util";
import { LIMITS } from "../../domain/limits.ts";
import { entryAt, type ResolvedPath } from "../sandbox.ts";
import { ToolError } from "../tool.ts";
import { SAMPLE_BYTES, wholeCharacters } from "./encoding.ts";

export const notFound = ({ relative }: ResolvedPath): ToolError =>
  new ToolError(`${relative} does not exist. Find the right path with file_search or file_list.`);

/** The regular file at a path, if anything is there. Opening a FIFO or a device could block for ever. */
export function regularFile({ absolute, relative }: ResolvedPath): Stats | undefined {
  const stats = entryAt(absolute);
  if (!stats || stats.isFile()) return stats;
  if (stats.isDirectory()) throw new ToolError(`${relative} is a folder, not a file. See inside it with file_list.`);
  throw new ToolError(`${relative} is not a regular file: it is a pipe, socket, device or link.`);
}

/** The flags hold if a link or a FIFO took the file's place after it was checked. */
const open = (absolute: string) => openSync(absolute, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);

export function using<T>(fd: number, work: (fd: number) => T): T {
  try {
    return work(fd);
  } finally {
    closeSync(fd);
  }
}

export function checkEditableSize(size: number): void {
  if (size <= LIMITS.editedFileBytes) return;
  throw new ToolError(
    `The edit tools handle files of up to ${LIMITS.editedFileBytes} bytes, not ${size}. Use terminal_run.`,
  );
}

/** A whole file that is about to be edited, or `null` when there is none. */
export function readEditable(file: ResolvedPath): Buffer | null {
  const stats = regularFile(file);
  if (!stats) return null;
  checkEditableSize(stats.size);
  return using(open(file.absolute), (fd) => readFileSync(fd));
}

/** The start of a file, to detect its encoding by. */
export function readSample(absolute: string): Buffer {
  const buffer = Buffer.allocUnsafe(SAMPLE_BYTES);
  const length = using(open(absolute), (fd) => readSync(fd, buffer));
  return length === SAMPLE_BYTES ? wholeCharacters(buffer) : buffer.subarray(0, length);
}

const readAsync = promisify(read);

/** Each chunk is overwritten by the next. A small file is read without a trip to the thread pool. */
export async function* readChunks(
  absolute: string,
  size: number,
  signal: AbortSignal,
  from = 0,
): AsyncGenerator<Buffer> {
  const small = size <= SAMPLE_BYTES && from === 0;
  const buffer = Buffer.allocUnsafe(small ? SAMPLE_BYTES : 1024 * 1024);
  const fd = open(absolute);
  try {
    for (let at = from; ;) {
      signal.throwIfAborted();
      const length = small ? readSync(fd, buffer) : (await readAsync(fd, buffer, 0, buffer.length, at)).bytesRead;
      at += length;
      if (length === 0) return;
      yield buffer.subarray(0, length);
    }
  } finally {
    closeSync(fd);
  }
}
