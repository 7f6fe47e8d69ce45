import { appendFileSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { LIMITS } from "../../domain/limits.ts";
import { byteLength, clipBytes, plainText } from "../../domain/text.ts";
import { endLine, page, ROOM } from "../page.ts";

export const SPILL_BYTES = 8 * 1024 * 1024;
/** Failures and summaries come last, so the tail gets the larger share. */
const HEAD = { bytes: Math.floor(ROOM.bytes / 3), lines: Math.floor(ROOM.lines / 3) };
const TAIL = { bytes: ROOM.bytes - HEAD.bytes, lines: ROOM.lines - HEAD.lines };

const decode = (bytes: Buffer): string => plainText(bytes.toString());

function lastBytes(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text);
  let at = Math.max(0, bytes.length - maxBytes);
  while (((bytes[at] ?? 0) & 0xc0) === 0x80) at++;
  return bytes.toString("utf8", at);
}

/** All of a command's output if it fits in one result, or else its head and tail. Without `end`, `start` is all of it. */
export function headAndTail(id: string, start: string, end?: string, total = byteLength(start)) {
  const lines = start.split("\n");
  const fits = end === undefined && lines.length <= ROOM.lines && byteLength(start) <= ROOM.bytes;
  if (fits) return { text: start, cut: false };
  const head = clipBytes(lines.slice(0, HEAD.lines).join("\n"), HEAD.bytes);
  const tail = lastBytes((end ?? start.slice(head.length)).split("\n").slice(-TAIL.lines).join("\n"), TAIL.bytes);
  const how = `terminal_process action=log id=${id} offset=${head.split("\n").length}`;
  return { text: `${endLine(head)}[Cut here: ${total} bytes in all. Read on with ${how}]\n${tail}`, cut: true };
}

/** One command's output in bounded space: its start and end in memory, and the first megabytes in a file. */
export class Output {
  #total = 0;
  #spilled = 0;
  #spillFailed = false;
  #head = Buffer.alloc(0);
  #tail = Buffer.alloc(0);

  constructor(
    private readonly id: string,
    private readonly spillPath: string,
  ) {}

  write(chunk: Buffer): void {
    const before = this.#total;
    this.#total += chunk.length;
    if (this.#total > ROOM.bytes) this.#spill(before <= ROOM.bytes ? Buffer.concat([this.#head, chunk]) : chunk);
    if (before < ROOM.bytes) this.#head = Buffer.concat([this.#head, chunk], Math.min(this.#total, ROOM.bytes));
    this.#tail = Buffer.concat([this.#tail, chunk.subarray(-TAIL.bytes)]).subarray(-TAIL.bytes);
  }

  #spill(bytes: Buffer): void {
    const kept = bytes.subarray(0, SPILL_BYTES - this.#spilled);
    if (this.#spillFailed || kept.length === 0) return;
    try {
      appendFileSync(this.spillPath, kept, { mode: 0o600 });
      this.#spilled += kept.length;
    } catch {
      // A full disk must not stop the command; `read` says how much was kept.
      this.#spillFailed = true;
    }
  }

  summary(): { text: string; cut: boolean } {
    const end = this.#total > ROOM.bytes ? decode(this.#tail) : undefined;
    return headAndTail(this.id, decode(this.#head), end, this.#total);
  }

  async read(offset: number): Promise<string> {
    const kept = this.#spilled > 0 ? await readFile(this.spillPath) : this.#head;
    const lost =
      kept.length < this.#total ? `\n[Only the first ${kept.length} of ${this.#total} bytes were kept.]` : "";
    return page(decode(kept) + lost, offset);
  }

  discard(): void {
    this.#spillFailed = true;
    if (this.#spilled > 0) rmSync(this.spillPath, { force: true });
  }
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: an escape or a CRLF that the next chunk may complete
const UNFINISHED = /(?:\r|\x1b(?:\[[0-?]{0,64}|\][^\x07\x1b\n]{0,2048})?)$/;

/** Turns chunks into plain text for a live view, and stops working a little past what such a view keeps. */
export function liveText(onText: (text: string) => void): (chunk: Buffer) => void {
  const decoder = new TextDecoder();
  let held = "";
  let units = 0;
  return (chunk) => {
    if (units > LIMITS.liveOutputBytes) return;
    const raw = held + decoder.decode(chunk, { stream: true });
    held = UNFINISHED.exec(raw)?.[0] ?? "";
    const text = plainText(raw.slice(0, raw.length - held.length));
    units += text.length;
    if (text) onText(text);
  };
}
