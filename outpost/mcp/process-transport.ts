import { existsSync } from "node:fs";
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../../domain/errors.ts";
import type { GroupWatcher } from "../terminal/groups.ts";
import { ServerProcess } from "../terminal/server-process.ts";
import type { Prepared } from "./prepare.ts";

/** The SDK's stdio transport ends only the process that it started, which for `npx` is not the server. */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onmessage?: Transport["onmessage"];
  /** Why it stopped, unless it was told to. */
  ending: string | undefined;
  #running: ServerProcess | undefined;
  #closing: Promise<void> | undefined;
  readonly #buffer = new ReadBuffer();

  constructor(
    private readonly prepared: Prepared,
    private readonly watcher?: GroupWatcher,
  ) {}

  /** Values are hidden before it is cut, so that no part of one shows. */
  get lastWords(): string {
    return this.prepared.secrets
      .inError(this.#running?.stderr ?? "")
      .trim()
      .slice(-1000);
  }

  async start(): Promise<void> {
    const { command, cwd, env } = this.prepared;
    if (!existsSync(cwd)) throw new Error("Its `cwd` does not exist.");
    const running = new ServerProcess(command, { cwd, env }, this.watcher);
    if (running.child.pid === undefined) throw await running.exited;
    this.#running = running;
    running.child.stdout.on("data", (chunk: Buffer) => this.#read(chunk));
    void running.exited.then((how) => this.#stop(`The server exited with ${how}.`));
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
    this.#closing ??= Promise.resolve(this.#running?.end()).then(() => this.onclose?.());
    return this.#closing;
  }
}
