import { page } from "../page.ts";
import type { CommandOptions, Running, Waited } from "../terminal/command.ts";
import { endMarked } from "../terminal/groups.ts";
import { headAndTail } from "../terminal/output.ts";
import { UNPAGED } from "../terminal/shell.ts";
import { ToolError } from "../tool.ts";
import { loadDevice } from "./device.ts";
import { Session } from "./session.ts";

type Options = Omit<CommandOptions, "pipe" | "folder" | "background">;

const SIZE = { cols: 120, rows: 40 };
const CONTEXT_LINES = 15;
/** The silence after which a program is taken to be waiting: if it seems to ask, and if it does not. */
const PROMPT_MS = 400;
const SILENCE_MS = 3000;

export async function loadPtyCommand(): Promise<(options: Options) => Running> {
  const start = await loadDevice();
  return (options) => {
    const { shell, line, cwd, markPrefix, watcher } = options;
    const launch = { file: shell.path, args: [...shell.args, line], cwd, env: UNPAGED, ...SIZE };
    return new PtyCommand(options, new Session(start, { ...launch, markPrefix, watcher }));
  };
}

/** A shell line on a terminal. The model reads its screen, so what was redrawn or erased is gone. */
class PtyCommand implements Running {
  readonly id: string;
  readonly exited: Promise<void>;
  onChunk: ((chunk: Buffer) => void) | undefined;
  readonly #onDrawn = new Set<() => void>();
  #ending: Promise<void> | undefined;

  constructor(
    readonly options: Options,
    private readonly session: Session,
  ) {
    this.id = session.mark.slice(-8);
    this.exited = session.exited;
    session.onDrawn = (text) => {
      this.onChunk?.(Buffer.from(text));
      for (const listener of this.#onDrawn) listener();
    };
  }

  get exitCode(): number | undefined {
    return this.session.exitCode;
  }

  get alive(): boolean {
    return this.exitCode === undefined;
  }

  readonly output = {
    summary: () => headAndTail(this.id, this.session.screen.text()),
    read: async (offset: number) => page(this.session.screen.text(), offset),
    discard() {},
  };

  async input(text: string, signal: AbortSignal): Promise<string> {
    if (!this.alive) throw new ToolError(`${this.id} has ended.`);
    const { screen } = this.session;
    const from = screen.mark();
    try {
      // The Enter key sends a carriage return, and programs that read single keys know no other.
      if (!this.session.write(Buffer.from(text.replace(/\r?\n/g, "\r")))) {
        throw new ToolError(`${this.id} has not read its earlier input yet.`);
      }
      await this.wait(10, signal, true);
      // A menu redraws the lines above the cursor.
      const since = screen.text(from && from.line - CONTEXT_LINES);
      const { text: shown, cut } = headAndTail(this.id, since);
      // The offset in a cut result counts from the start of all output.
      return cut ? this.output.summary().text : shown;
    } finally {
      from?.dispose();
    }
  }

  end(): Promise<void> {
    this.#ending ??= this.session.hangUp().then(() => endMarked(this.session.mark));
    return this.#ending;
  }

  wait(seconds: number, signal: AbortSignal, untilQuiet = false): Promise<Waited> {
    return new Promise((resolve) => {
      let quiet: NodeJS.Timeout | undefined;
      const settle = (why: Waited): void => {
        clearTimeout(timer);
        clearTimeout(quiet);
        this.#onDrawn.delete(listen);
        signal.removeEventListener("abort", cancel);
        resolve(why);
      };
      const listen = (): void => {
        clearTimeout(quiet);
        if (this.session.screen.prompting) quiet = setTimeout(settle, PROMPT_MS, "quiet");
        else if (untilQuiet) quiet = setTimeout(settle, SILENCE_MS, "quiet");
      };
      const cancel = (): void => settle("cancelled");
      const timer = setTimeout(settle, seconds * 1000, "timeout");
      // A prompt may have come since the model last looked.
      if (untilQuiet || this.session.screen.prompting) quiet = setTimeout(settle, SILENCE_MS, "quiet");
      this.#onDrawn.add(listen);
      signal.addEventListener("abort", cancel);
      if (signal.aborted) cancel();
      void this.exited.then(() => settle("exited"));
    });
  }
}
