import serialize from "@xterm/addon-serialize";
import unicode from "@xterm/addon-unicode11";
import headless, { type IMarker, type Terminal } from "@xterm/headless";
import { LIMITS } from "../../domain/limits.ts";
import type { ScreenSize } from "../../domain/outpost/shells.ts";
import { plainText } from "../../domain/text.ts";

/** The state that xterm.js keeps and its serialiser leaves out. The tests pin it. */
interface Core {
  buffer: { scrollTop: number; scrollBottom: number };
  coreService: { isCursorHidden: boolean };
  coreMouseService: { activeEncoding: string };
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: an escape that the next chunk will complete
const UNFINISHED = /\x1b(?:\[[0-?]{0,256}[ -/]{0,4}|[\]P][^\x07\x1b\n]{0,4096}\x1b?|[ -/]{0,4})$/;
const ALTERNATE = "\x1b[?1049h";
const SNAPSHOT_UNITS = 1_000_000;

/** A terminal that nobody looks at. It knows what is shown, and is the only one to answer a program's queries. */
export class Screen {
  /** The units that are written and not yet drawn. */
  backlog = 0;
  readonly #terminal: Terminal;
  readonly #serialiser = new serialize.SerializeAddon();
  #held = "";

  constructor({ cols, rows }: ScreenSize, light: boolean, answer: (text: string) => void) {
    const options = { cols, rows, scrollback: LIMITS.scrollbackLines, allowProposedApi: true };
    // Its log would quote what it cannot parse.
    this.#terminal = new headless.Terminal({ ...options, logLevel: "off" });
    this.#terminal.loadAddon(this.#serialiser);
    // As in the page. By default an emoji is one column wide, where programs count two.
    this.#terminal.loadAddon(new unicode.Unicode11Addon());
    this.#terminal.unicode.activeVersion = "11";
    this.#terminal.onData(answer);
    // Editors choose their colours by the foreground (10) and the background (11).
    for (const code of [10, 11]) {
      const level = (code === 11) === light ? "f6f6" : "1414";
      this.#terminal.parser.registerOscHandler(code, (asked) => {
        if (asked === "?") answer(`\x1b]${code};rgb:${level}/${level}/${level}\x1b\\`);
        return true;
      });
    }
  }

  get size(): ScreenSize {
    return { cols: this.#terminal.cols, rows: this.#terminal.rows };
  }

  /** `onDrawn` gets whole sequences only, so that they can follow a snapshot taken between any two. */
  write(chunk: string, onDrawn: (text: string) => void): void {
    const all = this.#held + chunk;
    this.#held = UNFINISHED.exec(all)?.[0] ?? "";
    const text = all.slice(0, all.length - this.#held.length);
    if (!text) return;
    this.backlog += text.length;
    this.#terminal.write(text, () => {
      this.backlog -= text.length;
      onDrawn(text);
    });
  }

  drawn(): Promise<void> {
    return new Promise((resolve) => this.#terminal.write("", resolve));
  }

  resize({ cols, rows }: ScreenSize): void {
    this.#terminal.resize(cols, rows);
  }

  /** What brings a new terminal of this size to this state. It holds no query. */
  snapshot(): string {
    let cells = "";
    for (const scrollback of [LIMITS.scrollbackLines, LIMITS.scrollbackLines / 10, 0]) {
      cells = this.#serialiser.serialize({ scrollback });
      if (cells.length <= SNAPSHOT_UNITS) break;
    }
    const { buffer, coreService, coreMouseService } = (this.#terminal as unknown as { _core: Core })._core;
    const { cursorX, cursorY } = this.#terminal.buffer.active;
    const { rows, modes } = this.#terminal;
    const hasMargins = buffer.scrollTop > 0 || buffer.scrollBottom < rows - 1;
    const row = cursorY + 1 - (modes.originMode ? buffer.scrollTop : 0);
    return [
      // The serialiser draws the second screen as if no colour were set, having just set the present one.
      cells.replace(ALTERNATE, `\x1b[m${ALTERNATE}`),
      hasMargins ? `\x1b[${buffer.scrollTop + 1};${buffer.scrollBottom + 1}r` : "",
      // Past the last column, the cursor waits to wrap, which moving it would undo.
      hasMargins || cursorX < this.#terminal.cols ? `\x1b[${row};${cursorX + 1}H` : "",
      coreService.isCursorHidden ? "\x1b[?25l" : "\x1b[?25h",
      coreMouseService.activeEncoding === "SGR" ? "\x1b[?1006h" : "",
    ].join("");
  }

  /** Follows the cursor's line as it scrolls. */
  mark(): IMarker | undefined {
    return this.#terminal.registerMarker();
  }

  /** Whether the program seems to wait for a key: it fills the screen, or has left a line open. */
  get prompting(): boolean {
    const { type, cursorX } = this.#terminal.buffer.active;
    return type === "alternate" || cursorX > 0;
  }

  /** As a person would read it, from line `from` on; of a full-screen program, its whole screen. */
  text(from = 0): string {
    const buffer = this.#terminal.buffer.active;
    let start = buffer.type === "alternate" ? 0 : Math.max(from, 0);
    while (start > 0 && buffer.getLine(start)?.isWrapped) start--;
    const full = start === 0 && buffer.baseY >= LIMITS.scrollbackLines;
    let text = full ? `[Only the last ${LIMITS.scrollbackLines} lines were kept.]\n` : "";
    for (let at = start; at < buffer.length; at++) {
      text += (buffer.getLine(at)?.translateToString(true) ?? "") + (buffer.getLine(at + 1)?.isWrapped ? "" : "\n");
    }
    return plainText(text).trimEnd();
  }
}
