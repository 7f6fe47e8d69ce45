import { EventEmitter, once } from "node:events";
import headless from "@xterm/headless";
import { OPEN_SHELL, ShellLink } from "../../client/api/shells.ts";
import { PATIENCE_MS } from "./patience.ts";

export const openShell = async (connection, conversationId, size = { cols: 80, rows: 24 }) =>
  (await connection.request(OPEN_SHELL, { conversationId, ...size })).openShell;

/** What a page does with a shell, on a terminal that tests can read. */
export function viewShell(connection, shell) {
  const left = new AbortController();
  const link = new ShellLink(connection, shell, left.signal);
  const terminal = new headless.Terminal({ scrollback: 10_000, allowProposedApi: true });
  const drawn = new EventEmitter();
  const outputs = [];
  const ended = link.follow(async (output) => {
    outputs.push({ ...output, text: undefined, length: output.text.length });
    if (output.reset) terminal.resize(output.cols, output.rows);
    await new Promise((resolve) => terminal.write(`${output.reset ? "\x1bc" : ""}${output.text}`, resolve));
    drawn.emit("drawn");
  });
  function text() {
    const buffer = terminal.buffer.active;
    const lines = Array.from({ length: buffer.length }, (_, at) => buffer.getLine(at));
    return lines.map((line) => `${line.isWrapped ? "" : "\n"}${line.translateToString(true)}`).join("");
  }
  async function shows(pattern) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    while (!pattern.test(text())) {
      await once(drawn, "drawn", { signal }).catch(() => {
        throw new Error(`${pattern} is not in:${text().slice(-2000)}`);
      });
    }
    return pattern.exec(text());
  }
  const run = (line, pattern) => link.type(`${line}\r`).then(() => shows(pattern));
  return { link, terminal, outputs, ended, text, shows, run, leave: () => left.abort() };
}
