import { randomUUID } from "node:crypto";
import { closeSync, statSync } from "node:fs";
import { clip } from "../../domain/text.ts";
import { failure, type ToolResult } from "../../domain/tools/result.ts";
import type { terminalProcess, terminalRun } from "../../domain/tools/terminal.ts";
import { endLine } from "../page.ts";
import { resolvePath } from "../sandbox.ts";
import { type ToolContext, ToolError, type ToolRun } from "../tool.ts";
import { Command, type Running } from "./command.ts";
import { endMarked, type GroupWatcher, OWN_MARK } from "./groups.ts";
import { liveText } from "./output.ts";
import { Pipes } from "./pipes.ts";
import { findShell } from "./shell.ts";

const MAX_BACKGROUND = 32;
const MAX_FINISHED = 50;
const WAIT_SECONDS = 60;
/** Long enough for a mistyped background command to fail in the call that started it. */
const STARTUP_SECONDS = 0.1;

const stateOf = ({ exitCode, alive }: Running): string =>
  exitCode === undefined ? "running" : `exit code ${exitCode}${alive ? ", with processes still running" : ""}`;

const report = (text: string, note: string): string => `${endLine(text.trim() ? text : "(no output)")}[${note}]`;

function workingFolder(context: ToolContext, workdir: string | undefined): string {
  if (!workdir) return context.root;
  const { absolute } = resolvePath(context, workdir, "read");
  if (statSync(absolute, { throwIfNoEntry: false })?.isDirectory()) return absolute;
  throw new ToolError(`workdir ${workdir} is not a folder.`);
}

/** The commands of one outpost, and the two tools that work on them. */
export class Terminal {
  readonly shell = findShell();
  readonly #commands = new Map<string, Running>();
  readonly #pipes: Pipes;
  readonly #mark = `${OWN_MARK}${randomUUID().slice(0, 8)}/`;
  #closed = false;

  /** `folder` is for pipes and spill files. */
  constructor(
    private readonly folder: string,
    private readonly watcher?: GroupWatcher,
  ) {
    this.#pipes = new Pipes(folder);
  }

  readonly run: ToolRun<typeof terminalRun> = async (input, context) => {
    const { timeout, background, pty } = input;
    const command = await this.#start(input, context);
    command.onChunk = liveText(context.onOutput);
    const why = await command.wait(background ? STARTUP_SECONDS : timeout, context.signal, true);
    const keepsRunning = why === "quiet" || (background && why === "timeout");
    if (why !== "exited" && !keepsRunning) {
      void command.end();
      await command.exited;
    }
    command.onChunk = undefined;
    const { text, cut } = command.output.summary();
    const { id, exitCode, alive } = command;
    if (!background && !cut && !alive) this.#drop(command);
    if (keepsRunning) {
      const where = pty ? "on a terminal" : "in the background";
      return { ok: true, output: `${endLine(text)}[Running ${where}: id=${id}]` };
    }
    const note = {
      exited: alive ? `${stateOf(command)}: id=${id}` : stateOf(command),
      timeout: `Stopped after ${timeout} s. Give a longer timeout, or use background.`,
      cancelled: "Cancelled: the command was stopped.",
    }[why];
    return { ok: why === "exited" && exitCode === 0, output: report(text, note), exitCode };
  };

  readonly process: ToolRun<typeof terminalProcess> = async ({ action, id, text, offset, timeout }, context) => {
    const own = this.#of(context);
    const listing = own.map((each) => `${each.id}  ${stateOf(each)}  ${JSON.stringify(clip(each.options.line, 200))}`);
    const known = listing.join("\n") || "This conversation has no background commands.";
    if (action === "list") return { ok: true, output: known };
    const command = own.find((each) => each.id === id);
    if (!command) return failure(`${id ? `No command has the id ${id}` : `${action} needs an id`}.\n${known}`);
    const show = (output = command.output.summary().text): ToolResult => ({
      ok: true,
      output: report(output, stateOf(command)),
      exitCode: command.exitCode,
    });
    switch (action) {
      case "log":
        return show(offset === undefined ? undefined : await command.output.read(offset));
      case "wait":
        await command.wait(timeout ?? WAIT_SECONDS, context.signal);
        return show();
      case "input": {
        if (text === undefined) return failure("input needs text. End it with a newline to send a line.");
        const answer = await command.input(text, context.signal);
        return answer === undefined ? { ok: true, output: `Sent to ${command.id}.` } : show(answer);
      }
      case "kill":
        await Promise.all([command.end(), command.exited]);
        return show();
    }
  };

  /** Ends every command, and starts no more. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#discard([...this.#commands.values()], this.#mark);
  }

  /** Ends one conversation's commands, and removes their output. */
  forget(conversationId: string): Promise<void> {
    return this.#discard(this.#of({ conversationId }), this.markOf(conversationId));
  }

  /** Whatever carries a mark that starts with this ends with the conversation, and with the outpost. */
  markOf(conversationId = ""): string {
    return `${this.#mark}${encodeURIComponent(conversationId)}/`;
  }

  async #discard(commands: Running[], markPrefix: string): Promise<void> {
    await Promise.all(commands.filter(({ alive }) => alive).map((command) => command.end()));
    // What a finished command detached is known only by its mark.
    await endMarked(markPrefix);
    for (const command of commands) this.#drop(command);
  }

  #of({ conversationId }: Pick<ToolContext, "conversationId">): Running[] {
    return [...this.#commands.values()].filter(({ options }) => options.conversationId === conversationId);
  }

  async #start(input: Parameters<Terminal["run"]>[0], context: ToolContext): Promise<Running> {
    const { command: line, workdir, background = false, pty } = input;
    const cwd = workingFolder(context, workdir);
    if ((background || pty) && this.#of(context).filter(({ alive }) => alive).length >= MAX_BACKGROUND) {
      throw new ToolError(`${MAX_BACKGROUND} commands are already running. Kill one with terminal_process first.`);
    }
    const finished = [...this.#commands.values()].filter(({ alive }) => !alive);
    for (const old of finished.slice(0, -MAX_FINISHED)) this.#drop(old);
    const { shell, folder, watcher } = this;
    const { conversationId, signal } = context;
    const options = { line, cwd, conversationId, markPrefix: this.markOf(conversationId), shell, watcher };
    const cancelled = () => new ToolError("Cancelled before the command started.");
    let command: Running;
    if (pty) {
      const start = await (await import("../pty/command.ts")).loadPtyCommand();
      if (this.#closed || signal.aborted) throw cancelled();
      command = start(options);
    } else {
      const pipe = await this.#pipes.open();
      if (this.#closed || signal.aborted) {
        closeSync(pipe.writeFd);
        pipe.reader.resume();
        throw cancelled();
      }
      command = await Command.start({ ...options, background, pipe, folder });
    }
    this.#commands.set(command.id, command);
    return command;
  }

  #drop(command: Running): void {
    this.#commands.delete(command.id);
    command.output.discard();
  }
}
