import { emitKeypressEvents, type Interface, type Key as Keypress } from "node:readline";
import { PassThrough } from "node:stream";

/** `name` is like `ctrl+a`, `shift+tab` or `enter`; typed and pasted characters have the name `text`. */
export interface Key {
  name: string;
  text: string;
}

const BY_SEQUENCE: Record<string, string> = {
  "\r": "enter",
  "\n": "newline",
  "\x1b\r": "newline",
  "\x1b[13;2u": "newline",
  "\x1f": "undo",
};

function toKey({ sequence = "", name, ctrl, meta, shift }: Keypress): Key {
  if (/^\P{Cc}+$/u.test(sequence)) return { name: "text", text: sequence };
  const chord = name === "escape" ? name : `${ctrl ? "ctrl+" : ""}${meta ? "alt+" : ""}${shift ? "shift+" : ""}${name}`;
  return { name: BY_SEQUENCE[sequence] ?? chord, text: "" };
}

/** Takes the keyboard until the returned function is called. Ink's `useInput` cannot tell a paste from typing. */
export function readKeys(onKey: (key: Key) => void): () => void {
  const { stdin, stdout } = process;
  const decoder = new PassThrough();
  emitKeypressEvents(decoder, { escapeCodeTimeout: 40 } as unknown as Interface);
  let pasted: string[] | undefined;
  decoder.on("keypress", (_, key: Keypress) => {
    if (key.name === "paste-start") pasted = [];
    else if (!pasted) onKey(toKey(key));
    else if (key.name !== "paste-end") pasted.push(key.sequence ?? "");
    else {
      const text = pasted.join("");
      pasted = undefined;
      onKey({ name: "text", text });
    }
  });
  const feed = (chunk: Buffer) => decoder.write(chunk);
  const endPasteMode = () => stdout.write("\x1b[?2004l");
  stdin.setRawMode(true).on("data", feed).resume();
  stdout.write("\x1b[?2004h");
  process.once("exit", endPasteMode);
  return () => {
    process.off("exit", endPasteMode);
    endPasteMode();
    decoder.removeAllListeners("keypress");
    stdin.off("data", feed).pause().setRawMode(false);
  };
}
