import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import type { Ask } from "../../deploy/ssh/transport.ts";
import { plainText } from "../../domain/text.ts";

/** Asks on the plain terminal. Ctrl-C and Ctrl-D cancel. */
export const askOnTerminal: Ask = ({ kind, text }) =>
  new Promise((resolve) => {
    const lines = `${plainText(text).trimEnd()}${kind === "host-key" ? "\nTrust this host? (yes/no)" : ""} `;
    const hidden = kind === "secret";
    const output = hidden ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
    // Echo is off from here on, so the question is shown only now.
    const reader = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
    let answer: string | null = null;
    reader.on("close", () => {
      if (hidden || answer === null) process.stderr.write("\n");
      resolve(answer);
    });
    if (hidden) process.stderr.write(lines);
    reader.question(lines, (line) => {
      answer = kind === "host-key" && /^y(es)?$/i.test(line.trim()) ? "yes" : line;
      reader.close();
    });
  });
