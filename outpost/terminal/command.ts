import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { processStart } from "../../deploy/home/process-start.ts";
import { hasCode, messageOf } from "../../domain/errors.ts";
import { ToolError } from "../tool.ts";
import { endGroup, endMarked, type GroupWatcher, MARK_VARIABLE, signalGroup } from "./groups.ts";
import { Output } from "./output.ts";
import type { Pipe } from "./pipes.ts";
import { commandEnvironment, type Shell } from "./shell.ts";

export interface CommandOptions {
  line: string;
  cwd: string;
  background: boolean;
  conversationId: string | undefined;
  /** What this command's mark starts with. */
  markPrefix: string;
  shell: Shell;
  pipe: Pipe;
  folder: string;
  watcher: GroupWatcher | undefined;
}

/** `quiet`: it runs on a terminal, and seems to wait for input. */
export type Waited = "exited" | "timeout" | "cancelled" | "quiet";

/** A command, with or without a terminal. */
export interface Running extends Pick<Command, "id" | "exited" | "exitCode" | "alive" | "onChunk" | "end"> {
  readonly options: Pick<CommandOptions, "line" | "conversationId">;
  readonly output: Pick<Output, "summary" | "read" | "discard">;
  /** On a terminal, gives what the command shows in answer. */
  input(text: string, signal: AbortSignal): Promise<string> | undefined;
  /** With `untilQuiet`, any silence on a terminal ends the wait, and not only one after a prompt. */
  wait(seconds: number, signal: AbortSignal, untilQuiet?: boolean): Promise<Waited>;
}

/** How long output is still awaited after the shell's exit, when something that it started holds the pipe open. */
const DRAIN_MS = 25;
const SURVIVOR_CHECK_MS = 500;

/** A shell line running in a session, and so a process group, of its own, with no terminal. */
export class Command {
  readonly id: string;
  readonly output: Output;
  /** Resolves when the shell has exited and its output has been read. */
  readonly exited: Promise<void>;
  /** As a shell reports it: 128 plus the number, for a signal. */
  exitCode: number | undefined;
  /** Whether the shell, or anything that it left in its group, is running. */
  alive = true;
  onChunk: ((chunk: Buffer) => void) | undefined;
  #ending: Promise<void> | undefined;
  readonly #forget: () => void;

  static async start(options: CommandOptions): Promise<Command> {
    const { line, cwd, background, shell, pipe } = options;
    const mark = options.markPrefix + randomUUID();
    try {
      const child = spawn(shell.path, [...shell.args, line], {
        cwd,
        env: { ...commandEnvironment(), PWD: cwd, [MARK_VARIABLE]: mark },
        detached: true,
        stdio: [background ? "pipe" : "ignore", pipe.writeFd, pipe.writeFd],
      });
      if (child.pid === undefined) throw (await once(child, "error"))[0];
      return new Command(options, child, child.pid, mark);
    } catch (error) {
      pipe.reader.resume();
      const advice = hasCode(error, "E2BIG") ? " It is too long: write it to a file and run that." : "";
      throw new ToolError(`The command could not be started (${messageOf(error)}).${advice}`);
    } finally {
      closeSync(pipe.writeFd);
    }
  }

  private constructor(
    readonly options: CommandOptions,
    private readonly child: ChildProcess,
    private readonly pgid: number,
    private readonly mark: string,
  ) {
    const { pipe, watcher, folder } = options;
    const group = { pgid, leaderStart: processStart(pgid), mark };
    watcher?.started(group);
    this.id = mark.slice(-8);
    this.output = new Output(this.id, join(folder, `${this.id}.log`));
    this.#forget = () => {
      if (this.alive) watcher?.ended(group);
      this.alive = false;
    };
    pipe.reader.on("data", (chunk: Buffer) => {
      this.output.write(chunk);
      this.onChunk?.(chunk);
    });
    // A broken pipe ends the stream, which the exit code and `input` already report.
    pipe.reader.on("error", () => {});
    child.stdin?.on("error", () => {});
    this.exited = new Promise((resolve) => {
      child.once("exit", (code, signal) => {
        const finish = (): void => {
          clearTimeout(timer);
          this.exitCode = code ?? 128 + (signal ? constants.signals[signal] : 0);
          resolve();
        };
        // The immediate lets a busy event loop read the pipe once more before giving up on it.
        const timer = setTimeout(() => setImmediate(finish), DRAIN_MS);
        this.#watchSurvivors();
        if (pipe.reader.readableEnded) finish();
        else pipe.reader.once("end", finish).unref();
      });
    });
  }

  /** An empty group's number may be given to another process, so it must not be signalled later. */
  #watchSurvivors(): void {
    if (this.alive && signalGroup(this.pgid, 0)) setTimeout(() => this.#watchSurvivors(), SURVIVOR_CHECK_MS).unref();
    else this.#forget();
  }

  input(text: string): undefined {
    const { stdin } = this.child;
    if (!stdin?.writable) throw new ToolError(`${this.id} has ended or has no stdin.`);
    if (stdin.writableNeedDrain) throw new ToolError(`${this.id} has not read its earlier input yet.`);
    stdin.write(text);
  }

  /** Resolves when the whole group has ended, and whatever left it; `exited` may come sooner. */
  end(): Promise<void> {
    const { pgid, mark, alive } = this;
    this.#ending ??= Promise.all([alive && endGroup(pgid), endMarked(mark, alive ? [pgid] : [])]).then(this.#forget);
    return this.#ending;
  }

  /** Why the wait ended. The command is left as it is. */
  wait(seconds: number, signal: AbortSignal): Promise<Waited> {
    return new Promise((resolve) => {
      const settle = (why: Waited): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", cancel);
        resolve(why);
      };
      const cancel = (): void => settle("cancelled");
      const timer = setTimeout(settle, seconds * 1000, "timeout");
      signal.addEventListener("abort", cancel);
      if (signal.aborted) cancel();
      void this.exited.then(() => settle("exited"));
    });
  }
}
