import { setTimeout as pause } from "node:timers/promises";
import { messageOf } from "../../domain/errors.ts";
import type { McpStatus } from "../../domain/mcp/types.ts";
import type { McpServerInfo } from "../../domain/project/context.ts";
import { failure, type ToolResult } from "../../domain/tools/result.ts";
import type { GroupWatcher } from "../terminal/groups.ts";
import type { Prepared } from "./prepare.ts";
import { Session } from "./session.ts";
import type { ToolList } from "./tools.ts";

/** How long after its first start a server may keep turns waiting. */
const PATIENCE_MS = 2000;
const MAX_RESTARTS = 3;
/** Failures are forgotten after this long without one. */
const FORGIVEN_MS = 10 * 60_000;

/** A trusted definition: started when it is needed, and again after a failure, a few times. */
export class Server {
  state: Extract<McpStatus["state"], "STARTING" | "READY" | "FAILED"> = "STARTING";
  error: string | undefined;
  list: ToolList | undefined;
  /** Its first start is over, or has taken too long to wait for. */
  readonly awaited: Promise<unknown>;
  #session: Session | undefined;
  #started: Promise<void> | undefined;
  #failures = 0;
  #failedAt = 0;
  #closed = false;

  constructor(
    readonly info: McpServerInfo,
    private readonly prepare: () => Prepared,
    /** The end of the server that this one replaces, which may hold a port or a lock. */
    private readonly vacated: Promise<unknown>,
    private readonly watcher?: GroupWatcher,
  ) {
    this.awaited = Promise.race([this.start(), pause(PATIENCE_MS, undefined, { ref: false })]);
  }

  /** Starts it if it is down and may be restarted. Resolves once it is ready or has failed. */
  start(): Promise<void> {
    if (Date.now() - this.#failedAt > FORGIVEN_MS) this.#failures = 0;
    if (!this.#started || (this.state === "FAILED" && this.#failures <= MAX_RESTARTS)) {
      this.state = "STARTING";
      this.#started = this.#open().catch((error) => this.#failed(messageOf(error)));
    }
    return this.#started;
  }

  async #open(): Promise<void> {
    await Promise.all([this.vacated, this.#session?.close()]);
    if (this.#closed) return;
    const listed = (list: ToolList) => {
      this.list = list;
      this.state = "READY";
      this.error = undefined;
    };
    const listener = { listed, failed: (reason: string) => this.#failed(reason) };
    this.#session = new Session(this.info.transport, this.prepare(), listener, this.watcher);
    await this.#session.opened;
  }

  #failed(reason: string): void {
    this.state = "FAILED";
    this.error = reason;
    this.#failedAt = Date.now();
    if (++this.#failures <= MAX_RESTARTS) return;
    this.list = undefined;
    this.error += `\nIt was restarted ${MAX_RESTARTS} times. Trust it again to try once more.`;
  }

  async call(tool: string, args: Record<string, unknown>, signal: AbortSignal): Promise<ToolResult> {
    signal.throwIfAborted();
    const cancelled = new Promise((resolve) => signal.addEventListener("abort", resolve, { once: true }));
    await Promise.race([this.start(), cancelled]);
    signal.throwIfAborted();
    if (this.state === "READY" && this.#session) return this.#session.call(tool, args, signal);
    return failure(`Not run: the MCP server "${this.info.name}" is not running. ${this.error ?? ""}`.trim());
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([this.vacated, this.#session?.close()]);
  }
}
