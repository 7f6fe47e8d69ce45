import { createClient } from "graphql-ws/client";
import { AnimaError, type ErrorCode, messageOf, StorageOutage } from "../../domain/errors.ts";

/** The Habitat could not be reached, or the link broke. An operation in flight may or may not have had its effect. */
export class LinkError extends Error {}

export interface SocketOptions {
  habitatUrl: string;
  token: string;
  /** On Node, the `ws` package's class. */
  webSocketImpl?: unknown;
  onStatus?(status: "connecting" | "connected" | "closed"): void;
  /** A ping goes out this often, and a link that stays silent for two such periods counts as dead. */
  heartbeatMs?: number;
}

export interface Subscription {
  /** Resolves when the Habitat ends the stream, or on `stop` or `close`. Rejects on an error or a broken link. */
  done: Promise<void>;
  stop(): void;
}

type Variables = Record<string, unknown>;

export interface Socket {
  /** Resolves once the Habitat has accepted the token. Operations need not wait for it. */
  ready: Promise<void>;
  /** Resolves when the connection is over: with the reason, or with nothing after `close`. */
  closed: Promise<Error | undefined>;
  request<T>(query: string, variables?: Variables): Promise<T>;
  subscribe<T>(query: string, variables: Variables, onData: (data: T) => void): Subscription;
  close(): void;
}

type GraphqlErrors = readonly { message: string; extensions?: { code?: unknown; outage?: unknown } }[];

function fromGraphql(errors: GraphqlErrors): AnimaError {
  const code = errors[0]?.extensions?.code;
  const message = errors.map((error) => error.message).join("\n");
  if (errors[0]?.extensions?.outage) return new StorageOutage(message);
  return new AnimaError(typeof code === "string" ? (code as ErrorCode) : "BAD_INPUT", message);
}

/** `cause` is a close event, an error event or an Error, as the platform has it. */
function fromTransport(habitatUrl: string, cause: unknown): Error {
  const { code, reason, message } = cause as { code?: unknown; reason?: string; message?: string };
  // Mercurius refuses with a `connection_error` message, which graphql-ws reports as an invalid message type.
  if (code === 4401 || code === 4403 || message?.includes("connection_error")) {
    return new AnimaError(
      "UNAUTHENTICATED",
      `The Habitat at ${habitatUrl} refused the token. It may be revoked, or from another Habitat: create one there with "anima token create".`,
    );
  }
  return new LinkError(`No connection to the Habitat at ${habitatUrl} (${message || reason || "closed"}).`);
}

/** One connection, for its whole life: once it has ended every operation fails, and nothing is sent again. */
export function openSocket({
  habitatUrl,
  token,
  webSocketImpl,
  onStatus,
  heartbeatMs = 10_000,
}: SocketOptions): Socket {
  const operations = new Set<(error?: Error) => void>();
  const closed = deferred<Error | undefined>();
  const ready = deferred<void>();
  let ended: Error | undefined;
  let silentBeats = 0;
  let bytesRead: number | undefined;
  /** The `ws` package adds these two; a browser shows nothing of a message until it is whole. */
  let raw: (WebSocket & { terminate?(): void; _socket?: { bytesRead: number } }) | undefined;

  onStatus?.("connecting");
  const client = createClient({
    url: `${habitatUrl.replace(/^http/, "ws")}/graphql`,
    webSocketImpl,
    connectionParams: { authorization: `Bearer ${token}` },
    lazy: false,
    retryAttempts: 0,
    keepAlive: heartbeatMs,
    onNonLazyError: (cause) => end(fromTransport(habitatUrl, cause)),
    on: {
      opened: (socket) => {
        raw = socket as WebSocket;
        if (ended) raw.close(1000);
      },
      connected: () => {
        ready.resolve();
        onStatus?.("connected");
      },
      message: () => {
        silentBeats = 0;
      },
      error: (cause) => end(fromTransport(habitatUrl, cause)),
      closed: (cause) => end(fromTransport(habitatUrl, cause)),
    },
  });
  // Beats are counted, not timed, so that a machine waking from sleep gives the link a chance to answer.
  const heartbeat = setInterval(() => {
    const before = bytesRead;
    bytesRead = raw?._socket?.bytesRead;
    if (silentBeats > 0 && before !== undefined && bytesRead !== before) {
      // A long message is still arriving, with the Habitat's own pings queued behind it.
      raw?.send('{"type":"pong"}');
      silentBeats = 0;
    }
    if (++silentBeats <= 2) return;
    end(fromTransport(habitatUrl, { message: "it does not answer" }));
    raw?.terminate?.();
  }, heartbeatMs);

  function end(error?: Error): void {
    if (ended) return;
    ended = error ?? new LinkError("The connection to the Habitat was closed.");
    clearInterval(heartbeat);
    // Left alone, graphql-ws would connect again after a normal closure.
    Promise.resolve(client.dispose()).catch(() => {});
    ready.reject(ended);
    for (const finish of operations) finish(error);
    closed.resolve(error);
    onStatus?.("closed");
  }

  function subscribe<T>(query: string, variables: Variables, onData: (data: T) => void): Subscription {
    const done = deferred<void>();
    if (ended) {
      done.reject(ended);
      return { done: done.promise, stop() {} };
    }
    const finish = (error?: unknown): void => {
      if (!operations.delete(finish)) return;
      unsubscribe();
      if (error) done.reject(error);
      else done.resolve();
    };
    operations.add(finish);
    const unsubscribe = client.subscribe<T>(
      { query, variables },
      {
        next({ data, errors }) {
          if (errors?.length) return finish(fromGraphql(errors));
          try {
            if (data) onData(data);
          } catch (error) {
            finish(error);
          }
        },
        error: (cause) => finish(Array.isArray(cause) ? fromGraphql(cause) : fromTransport(habitatUrl, cause)),
        complete: () => finish(),
      },
    );
    return { done: done.promise, stop: () => finish() };
  }

  const request = <T>(query: string, variables: Variables = {}): Promise<T> =>
    new Promise((resolve, reject) => {
      let answered = false;
      const { done } = subscribe<T>(query, variables, (data) => {
        answered = true;
        resolve(data);
      });
      done.then(() => answered || reject(ended ?? new LinkError("The Habitat gave no answer.")), reject);
    });

  return { ready: ready.promise, closed: closed.promise, request, subscribe, close: () => end() };
}

export interface ReconnectOptions extends SocketOptions {
  /** Ends the loop, and closes the current socket. */
  signal?: AbortSignal;
  /** Which failures are worth another try, beside a broken link. */
  retryOn?(error: unknown): boolean;
  onRetry?(problem: string, delayMs: number): void;
}

const FIRST_DELAY_MS = 50;
const MAX_DELAY_MS = 3000;

/**
 * Runs `session` on an accepted connection, and again on a new one whenever it fails through a broken link. Resolves
 * when `session` does or on abort; rejects with any other failure, such as a refused token.
 */
export async function stayConnected(
  options: ReconnectOptions,
  session: (socket: Socket) => Promise<unknown>,
): Promise<void> {
  const { signal, retryOn, onRetry } = options;
  let backoff = FIRST_DELAY_MS;
  while (!signal?.aborted) {
    const socket = openSocket(options);
    signal?.addEventListener("abort", socket.close);
    let connectedAt = Number.POSITIVE_INFINITY;
    let problem: string;
    try {
      await socket.ready;
      connectedAt = Date.now();
      await session(socket);
      return;
    } catch (error) {
      if (signal?.aborted) return;
      if (!(error instanceof LinkError || retryOn?.(error))) throw error;
      problem = messageOf(error);
    } finally {
      signal?.removeEventListener("abort", socket.close);
      socket.close();
    }
    // Only a connection that outlived the wait before it counts as a recovery.
    if (Date.now() - connectedAt > backoff) backoff = FIRST_DELAY_MS;
    const delayMs = Math.round(backoff * (0.5 + Math.random() / 2));
    backoff = Math.min(backoff * 2, MAX_DELAY_MS);
    onRetry?.(problem, delayMs);
    await pause(delayMs, signal);
  }
}

export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", wake);
  });
}

/** Its rejection counts as handled: a caller need not look at every promise that it is given. */
function deferred<T>() {
  const result = Promise.withResolvers<T>();
  result.promise.catch(() => {});
  return result;
}
