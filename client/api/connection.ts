import { messageOf, StorageOutage } from "../../domain/errors.ts";
import { LinkError, pause, type Socket, type SocketOptions, stayConnected } from "./socket.ts";

export type LinkStatus = { state: "connecting" | "online" } | { state: "offline" | "refused"; problem: string };

/** A GraphQL document that knows its variables and its result. */
export type Operation<Result, Variables> = string & { readonly types?: (variables: Variables) => Result };
export const operation = <Result, Variables = Record<string, never>>(text: string): Operation<Result, Variables> =>
  text;

export const OUTAGE_RETRY_MS = 500;

/** The Habitat, across any number of reconnections. The workbench, the TUI and one-shot runs all go through it. */
export class HabitatConnection {
  status: LinkStatus = { state: "connecting" };
  readonly #closing = new AbortController();
  readonly #listeners = new Set<() => void>();
  #socket: Socket | undefined;
  #refusal: unknown;

  constructor(options: SocketOptions) {
    const onRetry = (problem: string) => this.#set({ state: "offline", problem });
    stayConnected({ ...options, signal: this.#closing.signal, onRetry }, async (socket) => {
      this.#set({ state: "online" }, socket);
      const error = await socket.closed;
      if (error) throw error;
    }).catch((error) => {
      this.#refusal = error;
      this.#set({ state: "refused", problem: messageOf(error) });
    });
  }

  #set(status: LinkStatus, socket?: Socket): void {
    this.status = status;
    this.#socket = socket;
    for (const listener of [...this.#listeners]) listener();
  }

  readonly onStatus = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  #nextStatus(): Promise<void> {
    return new Promise((resolve) => {
      const stop = this.onStatus(() => {
        stop();
        resolve();
      });
    });
  }

  /** The present socket. It waits for a first connection, but fails at once while the Habitat is known to be away. */
  async socket(): Promise<Socket> {
    if (this.status.state === "connecting") await this.#nextStatus();
    if (this.#socket) return this.#socket;
    throw this.#refusal ?? new LinkError("problem" in this.status ? this.status.problem : "Not connected.");
  }

  /** Sent once: after a `LinkError` it may or may not have had its effect. */
  async request<Result, Variables extends object>(
    query: Operation<Result, Variables>,
    variables: Variables,
  ): Promise<Result> {
    return (await this.socket()).request<Result>(query, variables as Record<string, unknown>);
  }

  /**
   * Runs `work` until it ends other than by a broken link or an outage of the Habitat's database, so it must be safe to
   * repeat. An abort resolves with nothing.
   */
  async persist<T>(work: (socket: Socket) => Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
    while (!signal?.aborted && !this.#closing.signal.aborted) {
      if (this.#refusal) throw this.#refusal;
      const socket = this.#socket;
      try {
        if (socket) return await work(socket);
      } catch (error) {
        if (error instanceof StorageOutage) {
          await pause(OUTAGE_RETRY_MS, signal);
          continue;
        }
        if (!(error instanceof LinkError)) throw error;
      }
      if (this.#socket === socket && !this.#refusal) await this.#nextStatus();
    }
    return undefined;
  }

  /** Subscribes, and again after each reconnection with the `variables` of that moment, until `signal` aborts. */
  async follow<Result, Variables extends object>(
    query: Operation<Result, Variables>,
    variables: () => Variables,
    onData: (data: Result) => void,
    signal: AbortSignal,
  ): Promise<void> {
    await this.persist(async (socket) => {
      const { done, stop } = socket.subscribe(query, variables() as Record<string, unknown>, onData);
      signal.addEventListener("abort", stop);
      await done.finally(() => signal.removeEventListener("abort", stop));
    }, signal);
  }

  close(): void {
    this.#closing.abort();
    this.#set({ state: "offline", problem: "The connection was closed." });
  }
}
