import { fstatSync } from "node:fs";
import { text } from "node:stream/consumers";

/** A shell's pipe may have a slow command behind it. A socket comes from a program that has written, or never will. */
const PATIENCE_MS = { pipe: 3000, socket: 20 };

/** All of standard input, unless that is a terminal or stays silent, as a pipe left open by a test runner does. */
export async function pipedInput(): Promise<string> {
  const kind = fstatSync(0);
  if (kind.isCharacterDevice()) return "";
  const { stdin } = process;
  const spoke =
    kind.isFile() ||
    (await new Promise((resolve) => {
      // The immediate lets input that is already there be read first, however late the timer fires.
      const timer = setTimeout(() => setImmediate(resolve, false), PATIENCE_MS[kind.isFIFO() ? "pipe" : "socket"]);
      stdin.once("readable", () => {
        clearTimeout(timer);
        resolve(true);
      });
    }));
  if (spoke) return text(stdin);
  if (kind.isFIFO()) console.error('Nothing came on standard input, so it is left out. "--prompt -" waits for it.');
  stdin.destroy();
  return "";
}
