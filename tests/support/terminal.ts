import { EventEmitter, once } from "node:events";
import xterm from "@xterm/headless";
import { spawn } from "node-pty";
import { binary } from "./build.ts";
import { PATIENCE_MS } from "./patience.ts";

export const KEYS = {
  enter: "\r",
  esc: "\x1b",
  tab: "\t",
  backspace: "\x7f",
  ctrlC: "\x03",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
};

export const STILL = { env: { ANIMA_NO_ANIMATION: "1" } };

/** The built `anima-client` in a real pseudo-terminal, on the machine of the stack's probe. It ends with the stack. */
export function openTerminal(stack, args, { cols = 80, rows = 24, cwd = stack.root, machine = "laptop", env } = {}) {
  const connection = { ANIMA_HABITAT_URL: stack.url, ANIMA_TOKEN: stack.token };
  const variables = Object.entries(stack.envOf(machine, { ...connection, ...env })).filter(
    ([, value]) => value !== undefined,
  );
  const emulator = new xterm.Terminal({ cols, rows, scrollback: 100_000, allowProposedApi: true });
  const pty = spawn(process.execPath, [binary("anima-client"), ...args], {
    name: "xterm-256color",
    cols,
    rows,
    cwd,
    env: Object.fromEntries(variables),
  });
  const changes = new EventEmitter().setMaxListeners(0);
  let raw = "";
  let code;
  pty.onData((data) => {
    raw += data;
    emulator.write(data, () => changes.emit("change"));
  });
  emulator.onData((reply) => code === undefined && pty.write(reply));
  const exited = new Promise((resolve) =>
    pty.onExit(({ exitCode, signal }) =>
      emulator.write("", () => {
        code = signal ? 128 + signal : exitCode;
        changes.emit("change");
        resolve(code);
      }),
    ),
  );
  const textFrom = (first) => {
    const { active } = emulator.buffer;
    const lines = Array.from({ length: active.length - first }, (_, at) => active.getLine(first + at));
    return lines
      .map((line) => line.translateToString(true).trimEnd())
      .join("\n")
      .trimEnd();
  };
  const terminal = {
    pty,
    emulator,
    /** Resolves with the exit code. */
    exited,
    type: (text) => pty.write(text),
    paste: (text) => pty.write(`\x1b[200~${text}\x1b[201~`),
    /** The visible rows. */
    screen: () => textFrom(emulator.buffer.active.baseY),
    /** The rows that have scrolled away, and then the visible ones. */
    scrollback: () => textFrom(0),
    /** All that the program wrote, escapes included. */
    raw: () => raw,
    cursor: () => ({ x: emulator.buffer.active.cursorX, y: emulator.buffer.active.cursorY }),
    resize(cols, rows) {
      emulator.resize(cols, rows);
      pty.resize(cols, rows);
    },
    /** With `STILL`, the echo of a key is the last frame on its way, so none is drawn for the old size. */
    async resizeAtRest(cols, rows) {
      terminal.type("~");
      await terminal.waitFor(() => terminal.screen().includes("┃ ~") && terminal.cursor().x === 3);
      terminal.resize(cols, rows);
      const before = raw.length;
      await terminal.waitFor(() => raw.length > before);
      terminal.type(KEYS.backspace);
    },
    /**
     * Waits until the scrollback has this text or pattern, or until this function gives something true. A frame arrives
     * in pieces, and like a real terminal this shows only whole ones.
     */
    async waitFor(wanted, timeout = PATIENCE_MS) {
      const signal = AbortSignal.timeout(timeout);
      for (;;) {
        const text = terminal.scrollback();
        const found =
          typeof wanted === "function"
            ? wanted(terminal)
            : typeof wanted === "string"
              ? text.includes(wanted)
              : wanted.exec(text);
        if (found && !emulator.modes.synchronizedOutputMode) return found;
        if (code !== undefined || signal.aborted) {
          throw new Error(
            `${code === undefined ? "Timed out" : `Exited with ${code}`} before ${wanted}:\n${terminal.screen()}`,
          );
        }
        await once(changes, "change", { signal }).catch(() => {});
      }
    },
  };
  stack.onClose(() => {
    if (code === undefined) pty.kill("SIGKILL");
    return exited;
  });
  return terminal;
}
