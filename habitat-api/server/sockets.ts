import type { WebSocket } from "ws";
import type { Habitat } from "../habitat.ts";
import type { Principal } from "../tokens.ts";

const SWEEP_MS = 1000;
const SIGN_IN_SWEEPS = 10;
const PING_SWEEPS = 10;
const SILENT_SWEEPS = 30;
/** What a socket may send before it has shown a token. */
const ANONYMOUS_BYTES = 16 * 1024;
/** This protocol allows a pong at any time, as a one-way heartbeat. */
const PROTOCOL = "graphql-transport-ws";
const PONG = '{"type":"pong"}';

/** Not a refusal, which would make a probe give up. */
const closeForStorage = (socket: WebSocket) => socket.close(1013, "The Habitat's storage is unavailable");

interface Watched {
  principal?: Principal;
  age: number;
  silent: number;
  /** Whether a whole message or control frame has arrived since the last sweep. */
  framed: boolean;
}

/** Ends sockets that never sign in, whose token has been revoked, or whose other end has gone without a word. */
export class SocketWarden {
  readonly #sockets = new Map<WebSocket, Watched>();
  readonly #timer = setInterval(
    () => this.#sweep().catch((error) => this.habitat.report(error, "checking tokens")),
    SWEEP_MS,
  );

  constructor(private readonly habitat: Habitat) {
    // Clients then say why nothing happens, or find a node that still has the database.
    habitat.cluster?.onCutOff(() => {
      for (const socket of this.#sockets.keys()) closeForStorage(socket);
    });
    // Lists and outposts may have missed messages. Their clients connect again, and start afresh.
    habitat.cluster?.onRejoin(() => this.#terminateAll());
  }

  watch(socket: WebSocket, transport: NodeJS.EventEmitter): void {
    const watched: Watched = { age: 0, silent: 0, framed: true };
    let received = 0;
    this.#sockets.set(socket, watched);
    socket.once("close", () => this.#sockets.delete(socket));
    for (const frame of ["message", "ping", "pong"]) {
      socket.on(frame, () => {
        watched.framed = true;
      });
    }
    transport.on("data", (chunk: Buffer) => {
      watched.silent = 0;
      received += chunk.length;
      if (!watched.principal && received > ANONYMOUS_BYTES) socket.terminate();
    });
  }

  async signIn(socket: WebSocket, authorization: unknown): Promise<Principal | undefined> {
    const principal = await this.habitat.tokens.authenticate(authorization).catch(() => {
      closeForStorage(socket);
      return undefined;
    });
    const watched = this.#sockets.get(socket);
    if (principal && watched) watched.principal = principal;
    else socket.close(4403, "Forbidden");
    return principal;
  }

  async #sweep(): Promise<void> {
    if (this.#sockets.size === 0) return;
    const signedIn = [...this.#sockets].map(([socket, watched]) => [socket, watched, watched.principal] as const);
    const valid = await this.habitat.tokens.validHashes();
    for (const [socket, watched, principal] of signedIn) {
      watched.age++;
      // A client's pings queue behind its slow upload, so it would take the link for dead and start again.
      if (watched.silent === 0 && !watched.framed && principal && socket.protocol === PROTOCOL) socket.send(PONG);
      watched.framed = false;
      if (++watched.silent > SILENT_SWEEPS || socket.readyState === socket.CLOSING) socket.terminate();
      else if (principal && !valid.has(principal.hash)) socket.close(4403, "The token was revoked");
      else if (!watched.principal && watched.age > SIGN_IN_SWEEPS)
        socket.close(4408, "Connection initialisation timeout");
      else if (watched.silent % PING_SWEEPS === 0) socket.ping();
    }
  }

  close(): void {
    clearInterval(this.#timer);
    this.#terminateAll();
  }

  #terminateAll(): void {
    for (const socket of this.#sockets.keys()) socket.terminate();
  }
}
