import { spawn } from "node:child_process";
import { connect } from "node:net";
import { Duplex, PassThrough } from "node:stream";
import ssh2, { type AnyAuthMethod, type Client, type ClientChannel, type ServerHostKeyAlgorithm } from "ssh2";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import { plainText } from "../../domain/text.ts";
import { checkHostKey, type KnownKey, knownKeys } from "./known-hosts.ts";
import { keepTail } from "./marked-lines.ts";
import { attempts } from "./ssh2-login.ts";
import { readSettings, type SshSettings } from "./ssh2-settings.ts";
import type { Ask, SshCommand, SshSession, SshTarget } from "./transport.ts";

const EXPIRED = "The password has expired. Log in with ssh once to change it.";
const KEEP_ALIVE = { keepaliveInterval: 5_000, keepaliveCountMax: 3 };

const HOST_KEY_ALGORITHMS: ServerHostKeyAlgorithm[] = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
];

const SOCKET_CAUSES: Record<string, string> = {
  ECONNREFUSED: "connection refused",
  ENOTFOUND: "could not resolve the host name",
  EAI_AGAIN: "could not resolve the host name",
};

/** A host has several keys, and one of another type than the known one would look like a change. */
function knownFirst(known: KnownKey[]): ServerHostKeyAlgorithm[] {
  const isKnown = (algorithm: string) =>
    known.some(({ type, revoked }) => !revoked && type === algorithm.replace(/^rsa-.*/, "ssh-rsa"));
  return HOST_KEY_ALGORITHMS.toSorted((a, b) => Number(isKnown(b)) - Number(isKnown(a)));
}

/** The bytes to and from the host. `lost` hears why a proxy ended. */
function dial({ host, port, proxy }: SshSettings, lost: (cause: string) => void): Duplex {
  if (!proxy) return connect({ host, port, noDelay: true });
  const [program, ...args] = proxy;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("ANIMA_")));
  // Detached, so that Ctrl-C leaves the link up to carry the cancel.
  const child = spawn(program, args, { detached: true, env });
  const said = keepTail(child.stderr);
  // The link stays open until the proxy's last words are in.
  const readable = child.stdout.pipe(new PassThrough(), { end: false });
  const writable = new PassThrough();
  writable.pipe(child.stdin).on("error", () => {});
  child.on("error", (error) => lost(error.message));
  child.on("exit", async () => lost(`the proxy ended. ${await said()}`.trim()));
  // @ts-expect-error Node documents a pair of its own streams here, but its types list only a pair of web streams
  return Duplex.from({ readable, writable }).on("close", () => child.kill());
}

function commandOn(channel: ClientChannel, closed: Promise<unknown>): SshCommand {
  // A channel is one stream for both directions, and never answers a write once it is closed.
  const stdin = new PassThrough();
  stdin.pipe(channel).on("error", () => {});
  const ended = new Promise<number | null>((resolve) =>
    channel.once("close", (code?: number) => resolve(code ?? null)),
  );
  const exited = Promise.race([ended, closed.then(() => null)]).finally(() => stdin.destroy());
  return { stdin, stdout: channel.pipe(new PassThrough()), stderr: channel.stderr, exited };
}

function sessionOn(client: Client, closed: SshSession["closed"], close: () => void): SshSession {
  const forwards = new Map<number, { host: string; port: number }>();
  client.on("tcp connection", ({ destPort }, accept, reject) => {
    const to = forwards.get(destPort);
    if (!to) return reject();
    const channel = accept();
    const socket = connect({ ...to, noDelay: true, allowHalfOpen: true });
    socket.on("error", () => channel.close());
    channel.on("error", () => socket.destroy()).on("close", () => socket.destroySoon());
    socket.pipe(channel).pipe(socket);
  });
  return {
    run: (command) =>
      new Promise((resolve, reject) =>
        client.exec(command, (error, channel) => (error ? reject(error) : resolve(commandOn(channel, closed)))),
      ),
    forward: (to) =>
      new Promise((resolve, reject) =>
        client.forwardIn("127.0.0.1", 0, (error, port) => {
          if (error) return reject(new Error("The host refused remote port forwarding. See its AllowTcpForwarding."));
          forwards.set(port, to);
          resolve(port);
        }),
      ),
    closed,
    async close() {
      close();
      await closed;
    },
  };
}

/** A connection that can ask for passwords, passphrases and second factors. `signal` ends it. */
export async function openSsh2(target: SshTarget, ask: Ask, signal?: AbortSignal): Promise<SshSession> {
  const settings = await readSettings(target);
  const known = await knownKeys(settings.trust);
  signal?.throwIfAborted();

  const client = new ssh2.Client();
  let over = false;
  const { promise: closed, resolve: settle } = Promise.withResolvers<Error | undefined>();
  const end = (reason?: Error) => {
    if (over) return;
    over = true;
    settle(reason);
    client.end();
    sock.destroy();
  };
  const fail = (error: unknown) => end(error instanceof Error ? error : new Error(messageOf(error)));
  const lost = (cause: string) => {
    const code = /authentication failures|Permission denied \(/i.test(cause) ? "UNAUTHENTICATED" : "OUTPOST_OFFLINE";
    end(new AnimaError(code, `The connection to ${target.destination} failed: ${plainText(cause)}`));
  };
  const sock = dial(settings, lost);

  const askWhileOpen: Ask = async (prompt) => {
    const answer = over ? null : await ask(prompt);
    return over ? null : answer;
  };
  const login = attempts(settings, askWhileOpen, fail);
  let hostKey: Buffer | undefined;
  let trusted: Promise<void> | undefined;
  async function nextAttempt(offered: string[] | null, partial: boolean | null): Promise<AnyAuthMethod> {
    if (!hostKey) throw new Error(`${settings.host} showed no host key.`);
    trusted ??= checkHostKey(hostKey, settings.trust, known, askWhileOpen);
    await trusted;
    return (await login.next({ offered: offered ?? [], partial: partial === true })).value;
  }

  // ssh2's own time limit would include the time that the user takes to answer.
  const timer = setTimeout(() => lost("timed out"), settings.connectSeconds * 1000);
  const abort = () => fail(signal?.reason);
  signal?.addEventListener("abort", abort);
  void closed.then(() => signal?.removeEventListener("abort", abort));
  try {
    return await new Promise<SshSession>((resolve, reject) => {
      void closed.then(reject);
      client
        .on("handshake", () => clearTimeout(timer))
        .on("ready", () => resolve(sessionOn(client, closed, end)))
        .on("change password", () => end(new AnimaError("UNAUTHENTICATED", EXPIRED)))
        .on("error", (error: Error & { level?: string; code?: string }) => {
          // A key that cannot sign is skipped, and the login goes on.
          if (error.level !== "agent") lost(SOCKET_CAUSES[error.code ?? ""] ?? error.message);
        })
        .on("end", () => lost("closed by the host"))
        .on("close", () => lost("closed by the host"))
        .connect({
          sock,
          username: settings.user,
          readyTimeout: 0,
          ...KEEP_ALIVE,
          algorithms: { serverHostKey: knownFirst(known) },
          // The key is judged before the first attempt, once the host has proved that it holds it. A re-key must keep it.
          hostVerifier(key: Buffer) {
            hostKey ??= Buffer.from(key);
            return hostKey.equals(key);
          },
          authHandler(offered, partial, next) {
            nextAttempt(offered, partial)
              .then((attempt) => over || next(attempt))
              .catch(fail);
          },
        });
    });
  } finally {
    clearTimeout(timer);
  }
}
