import { isAscii, isUtf8 } from "node:buffer";
import { ToolError } from "../tool.ts";

export interface Encoding {
  name: string;
  /** A BOM is kept, as U+FEFF. */
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

export const BOM = "\uFEFF";
export const UTF8: Encoding = { name: "UTF-8", decode: (bytes) => bytes.toString(), encode: (s) => Buffer.from(s) };

/** How much of a file's start decides whether it is text. */
export const SAMPLE_BYTES = 64 * 1024;

export const isUtf16 = (encoding: Encoding): boolean => encoding.name.startsWith("UTF-16");

/** For bytes that were cut off anywhere: drops what may be half a UTF-8 character. */
export function wholeCharacters(bytes: Buffer): Buffer {
  for (let end = bytes.length - 1; end >= Math.max(0, bytes.length - 3); end--) {
    if ((bytes[end] ?? 0) >= 0xc0) return bytes.subarray(0, end);
  }
  return bytes;
}

const loadIconv = async () => (await import("iconv-lite")).default;

async function named(name: string): Promise<Encoding> {
  if (name === UTF8.name) return UTF8;
  const iconv = await loadIconv();
  return {
    name,
    decode: (bytes) => iconv.decode(bytes, name, { stripBOM: false }),
    // GBK is detected as its superset, whose four-byte codes the file's other readers would not understand.
    encode: (text) => Buffer.from(iconv.encode(text, name === "GB18030" ? "GBK" : name)),
  };
}

/** The encoding of a file that starts with these bytes, or `undefined` for a binary file. */
export async function detectEncoding(bytes: Buffer): Promise<Encoding | undefined> {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return named("UTF-16LE");
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return named("UTF-16BE");
  if (bytes.subarray(0, SAMPLE_BYTES).includes(0)) return undefined;
  if (isUtf8(bytes)) return UTF8;
  const [{ default: chardet }, iconv] = await Promise.all([import("chardet"), loadIconv()]);
  // The detector is statistical and slow, so it gets a sample from where the ASCII ends.
  let start = 0;
  while (isAscii(bytes.subarray(start, start + 1024))) start += 1024;
  const guess = chardet
    .analyse(bytes.subarray(start, start + SAMPLE_BYTES / 4))
    .find(({ name }) => !/^(ASCII|UTF-16|UTF-32)/.test(name) && iconv.encodingExists(name));
  return named(guess?.name ?? "ISO-8859-1");
}

export async function* toUtf8(chunks: AsyncIterable<Buffer>, from: Encoding): AsyncGenerator<Buffer> {
  const decoder = (await loadIconv()).getDecoder(from.name);
  for await (const chunk of chunks) yield Buffer.from(decoder.write(chunk));
}

/** Encodes new text, and refuses what would not read back the same. */
export function encodeExactly(text: string, encoding: Encoding): Buffer {
  const holds = (part: string, bytes = encoding.encode(part)) => encoding.decode(bytes) === part;
  const bytes = encoding.encode(text);
  if (holds(text, bytes)) return bytes;
  const culprit = JSON.stringify([...new Set(text)].find((character) => !holds(character)) ?? "this text");
  throw new ToolError(
    `The file's encoding (${encoding.name}) cannot hold ${culprit}. Nothing was changed. ` +
      "Use an escape sequence, or convert the file first.",
  );
}
