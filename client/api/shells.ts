import { nanoid } from "nanoid";
import { AnimaError, hasCode } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { ScreenSize, ShellInput, ShellOutput } from "../../domain/outpost/shells.ts";
import { byteLength } from "../../domain/text.ts";
import { type HabitatConnection, type Operation, operation } from "./connection.ts";

export interface ShellRef {
  id: string;
  outpostInstanceId: string;
}
type OfShell = { shell: ShellRef };

export const SHELLS = operation<{ shells: ShellRef[] }, { conversationId: string }>(
  "query ($conversationId: ID!) { shells(conversationId: $conversationId) { id outpostInstanceId } }",
);

export const OPEN_SHELL = operation<{ openShell: ShellRef }, ScreenSize & { conversationId: string; light?: boolean }>(
  `mutation ($conversationId: ID!, $cols: Int!, $rows: Int!, $light: Boolean) {
    openShell(conversationId: $conversationId, cols: $cols, rows: $rows, light: $light) { id outpostInstanceId }
  }`,
);

export const CLOSE_SHELL = operation<{ closeShell: boolean }, OfShell>(
  "mutation ($shell: ShellRef!) { closeShell(shell: $shell) }",
);

export const SHELL_OUTPUT = operation<{ shellOutput: ShellOutput }, OfShell & { after: number | null }>(
  "query ($shell: ShellRef!, $after: Float) { shellOutput(shell: $shell, after: $after) { text reset cols rows next ended } }",
);

export const WRITE_SHELL = operation<{ writeShell: boolean }, OfShell & ShellInput>(
  `mutation ($shell: ShellRef!, $writer: ID!, $serial: Int!, $text: String!, $binary: Boolean) {
    writeShell(shell: $shell, writer: $writer, serial: $serial, text: $text, binary: $binary)
  }`,
);

export const RESIZE_SHELL = operation<{ resizeShell: boolean }, OfShell & ScreenSize>(
  "mutation ($shell: ShellRef!, $cols: Int!, $rows: Int!) { resizeShell(shell: $shell, cols: $cols, rows: $rows) }",
);

const OFFLINE_RETRY_MS = 300;

/** One viewer's end of a shell, across lost links to the Habitat and to the outpost. */
export class ShellLink {
  readonly #writer = nanoid();
  readonly #typed: { text: string; binary: boolean }[] = [];
  #typedBytes = 0;
  #serial = 0;
  #typing: Promise<void> | undefined;
  #size: ScreenSize | undefined;
  #resizing: Promise<void> | undefined;

  constructor(
    private readonly habitat: HabitatConnection,
    private readonly shell: ShellRef,
    private readonly signal: AbortSignal,
  ) {}

  /** Resolves with nothing when the shell is gone, or the viewer is. */
  async #send<Result, Variables extends OfShell>(
    query: Operation<Result, Variables>,
    rest: Omit<Variables, "shell">,
  ): Promise<Result | undefined> {
    for (;;) {
      try {
        const variables = { shell: this.shell, ...rest };
        return await this.habitat.persist((socket) => socket.request<Result>(query, variables), this.signal);
      } catch (error) {
        if (hasCode(error, "NOT_FOUND")) return undefined;
        if (!hasCode(error, "OUTPOST_OFFLINE") && !hasCode(error, "STORAGE_ERROR")) throw error;
        await new Promise((resolve) => setTimeout(resolve, OFFLINE_RETRY_MS));
      }
    }
  }

  /** Reads until the shell ends. Each read waits for `draw`, so nothing piles up on the way. */
  async follow(draw: (output: ShellOutput) => Promise<void>): Promise<void> {
    for (let after: number | null = null; ;) {
      const output: ShellOutput | undefined = (await this.#send(SHELL_OUTPUT, { after }))?.shellOutput;
      if (!output || this.signal.aborted) return;
      await draw(output);
      if (output.ended) return;
      after = output.next;
    }
  }

  /** One piece travels at a time, and what is typed meanwhile is the next. After a refusal, the rest is dropped too. */
  async type(text: string, binary = false): Promise<void> {
    const bytes = byteLength(text);
    if (this.#typedBytes + bytes > LIMITS.terminalInputBytes) {
      throw new AnimaError("BAD_INPUT", `A terminal takes at most ${LIMITS.terminalInputBytes} bytes at once.`);
    }
    this.#typedBytes += bytes;
    const last = this.#typed.at(-1);
    if (last?.binary === binary) last.text += text;
    else this.#typed.push({ text, binary });
    this.#typing ??= this.#deliver();
    return this.#typing;
  }

  async #deliver(): Promise<void> {
    try {
      for (let piece = this.#typed.shift(); piece; piece = this.#typed.shift()) {
        this.#typedBytes -= byteLength(piece.text);
        await this.#send(WRITE_SHELL, { writer: this.#writer, serial: ++this.#serial, ...piece });
      }
    } finally {
      this.#typed.length = 0;
      this.#typedBytes = 0;
      this.#typing = undefined;
    }
  }

  /** The last size asked for wins. It takes effect when it comes back with the output. */
  resize(size: ScreenSize): Promise<void> {
    this.#size = size;
    this.#resizing ??= (async () => {
      try {
        for (let sent: ScreenSize | undefined; this.#size && sent !== this.#size;) {
          sent = this.#size;
          await this.#send(RESIZE_SHELL, sent);
        }
      } finally {
        this.#resizing = undefined;
      }
    })();
    return this.#resizing;
  }
}
