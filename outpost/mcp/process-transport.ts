import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { processStart } from "../../deploy/home/process-start.ts";
import { messageOf } from "../../domain/errors.ts";
import {
  endGroup,
  endMarked,
  type GroupWatcher,
  MARK_VARIABLE,
  OWN_MARK,
  type ProcessGroup,
} from "../terminal/groups.ts";
import type { Prepared } from "./prepare.ts";

const KEPT_STDERR = 32 * 1024;
/** For the last output of a server that has gone, whose pipes something else may hold open. */
const DRAIN_MS = 200;

/** The SDK's stdio transport ends only the process that it started, which for `npx` is not the server. */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onmessage?: Transport["onmessage"];
  /** Why it stopped, unless it was told to. */
  ending: string | undefined;
  #stderr = "";
  #running: { child: ChildProcessWithoutNullStreams; group: ProcessGroup; drained: Promise<unknown> } | undefined;
  #closing: Promise<void> | undefined;
  readonly #buffer = new ReadBuffer();

  constructor(
    private readonly prepared: Prepared,
    private readonly watcher?: GroupWatcher,
  ) {}

  /** Values are hidden before it is cut, so that no part of one shows. */
  get lastWords(): string {
    return this.prepared.secrets.inError(this.#stderr).trim().slice(-1000);
  }

  async start(): Promise<void> {
    const { command, cwd, env } = this.prepared;
    const [program = "", ...args] = command;
    if (!existsSync(cwd)) throw new Error("Its `cwd` does not exist.");
    const mark = OWN_MARK + randomUUID();
    const child = spawn(program, args, { cwd, env: { ...env, [MARK_VARIABLE]: mark }, detached: true });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    const group = { pgid: child.pid, leaderStart: processStart(child.pid), mark };
    this.#running = { child, group, drained: new Promise((resolve) => child.once("close", resolve)) };
    this.watcher?.started(group);
    // The exit says all that a broken pipe would.
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.on("error", () => {});
    child.stdout.on("data", (chunk: Buffer) => this.#read(chunk));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR);
    });
    child.once("exit", (code, signal) => this.#stop(`The server exited with ${signal ?? `code ${code}`}.`));
  }

  #stop(reason: string): void {
    if (!this.#closing) this.ending = reason;
    void this.close();
  }

  #read(chunk: Buffer): void {
    try {
      this.#buffer.append(chunk);
    } catch (error) {
      this.#stop(`The server sent too large a message (${messageOf(error)}).`);
    }
    for (;;) {
      try {
        const message = this.#buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Many servers print a banner or a log line among their messages.
      }
    }
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#running?.child.stdin.write(serializeMessage(message));
  }

  close(): Promise<void> {
    this.#closing ??= this.#end().then(() => this.onclose?.());
    return this.#closing;
  }

  async #end(): Promise<void> {
    if (!this.#running) return;
    const { child, group, drained } = this.#running;
    child.stdin.end();
    await Promise.all([endGroup(group.pgid), endMarked(group.mark, [group.pgid])]);
    await Promise.race([drained, pause(DRAIN_MS)]);
    child.stdout.destroy();
    child.stderr.destroy();
    this.watcher?.ended(group);
  }
}
