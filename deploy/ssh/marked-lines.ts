import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";

/** The lines that a remote script says on purpose, apart from whatever the login shell's start-up files print. */
export function markedLines(stdout: Readable) {
  const mark = `anima-${randomUUID()}`;
  const reader = createInterface({ input: stdout });
  stdout.on("close", () => reader.close());
  const lines = reader[Symbol.asyncIterator]();
  return {
    mark,
    /** Defines `say TEXT` in sh. */
    shellFunction: `say() { printf '\\n%s %s\\n' ${mark} "$1"; }`,
    /** `undefined` once the output has ended. */
    async next(): Promise<string | undefined> {
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        if (line.value.startsWith(`${mark} `)) return line.value.slice(mark.length + 1);
      }
      return undefined;
    },
  };
}

const TAIL_CHARS = 4000;
const LAST_WORDS_MS = 500;

/** Gives the end of a stream's text. A proxy command may hold the stream open, so it waits only briefly. */
export function keepTail(stream: Readable): () => Promise<string> {
  let tail = "";
  stream.setEncoding("utf8").on("data", (text: string) => {
    tail = (tail + text).slice(-TAIL_CHARS);
  });
  return async () => {
    await finished(stream, { signal: AbortSignal.timeout(LAST_WORDS_MS) }).catch(() => {});
    return tail.replaceAll("\r", "").trim();
  };
}
