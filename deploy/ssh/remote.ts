import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import { AnimaError, hasCode, messageOf } from "../../domain/errors.ts";
import { ensureProbePack } from "../pack/pack.ts";
import { startLink } from "./bootstrap.ts";
import { openGate } from "./gate.ts";
import type { LinkRequest, Tunnel } from "./link-protocol.ts";
import { checkTarget, openSession } from "./session.ts";
import type { Ask, SshTarget } from "./transport.ts";

export interface RemoteOptions {
  target: SshTarget;
  home: string;
  habitatUrl: string;
  habitatId: string;
  /** Makes an `outpost` token. Called only when the remote has none that works. */
  createToken(): Promise<string>;
  ask?: Ask;
  onProgress(text: string): void;
  /** Aborting it is the same as `close`. */
  signal: AbortSignal;
}

export interface Remote {
  instanceId: string;
  tunnelled: boolean;
  /** Resolves after `close`, or with the reason why the tunnel cannot come back. */
  ended: Promise<Error | undefined>;
  close(): Promise<void>;
}

interface Attachment {
  instanceId: string;
  tunnelled: boolean;
  /** Resolves when the connection or the remote's probe has ended, and everything is released. */
  over: Promise<void>;
}

const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 10_000;

const isLoopback = (url: string): boolean =>
  /^(127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|(.*\.)?localhost)$/.test(new URL(url).hostname);

/** One connection, from logging in to an attached probe. Without a tunnel to carry, it ends there. */
async function attach(options: RemoteOptions, clientId: string): Promise<Attachment> {
  const { target, home, habitatUrl, habitatId, onProgress, signal } = options;
  const { destination } = target;
  const session = await openSession(target, options.ask, signal);
  let gate: Awaited<ReturnType<typeof openGate>> | undefined;
  let released = false;
  const release = async (): Promise<void> => {
    released = true;
    signal.removeEventListener("abort", release);
    gate?.close();
    await session.close();
  };
  signal.addEventListener("abort", release);

  async function openTunnel(): Promise<Tunnel> {
    gate = await openGate(habitatUrl);
    if (released) gate.close();
    const port = await session.forward({ host: "127.0.0.1", port: gate.port }).catch((error) => {
      const cause = `${destination} cannot reach the Habitat at ${habitatUrl}, and opened no reverse tunnel.`;
      throw new AnimaError("OUTPOST_OFFLINE", `${cause} Its sshd needs AllowTcpForwarding.\n${messageOf(error)}`);
    });
    return { port, knock: gate.knock, answer: gate.answer };
  }
  // A tunnel that is sure to be needed opens while the link starts, which saves two round trips.
  const tunnel = isLoopback(habitatUrl) ? openTunnel() : undefined;
  tunnel?.catch(() => {});
  const replies = {
    request: async (): Promise<LinkRequest> => ({ habitatId, habitatUrl, clientId, tunnel: await tunnel }),
    token: () => options.createToken(),
    tunnel: openTunnel,
  };

  try {
    signal.throwIfAborted();
    const link = await startLink(session, await ensureProbePack({ home, onProgress }), destination, onProgress);
    for (;;) {
      const message = await link.next();
      if (message.type === "failed") throw new AnimaError("OUTPOST_OFFLINE", `On ${destination}: ${message.problem}`);
      if (message.type === "attached") {
        const over = gate ? Promise.race([session.closed, link.exited]).then(release) : release();
        return { instanceId: message.instanceId, tunnelled: gate !== undefined, over };
      }
      link.reply(await replies[message.type]());
    }
  } catch (error) {
    await release();
    signal.throwIfAborted();
    throw error;
  }
}

/** Trying a refused login again could lock the account, and a refused host key stays refused. */
const isFinal = (error: unknown): error is Error =>
  ["UNAUTHENTICATED", "FORBIDDEN", "BAD_INPUT"].some((code) => hasCode(error, code));

async function keepUp(first: Attachment, options: RemoteOptions, clientId: string): Promise<Error | undefined> {
  const { signal, onProgress, target, ask } = options;
  let declined = false;
  const askAgain: Ask | undefined =
    ask &&
    (async (prompt) => {
      const answer = await ask(prompt);
      declined = answer === null;
      return answer;
    });
  let current: Attachment | undefined = first;
  for (let delayMs = FIRST_DELAY_MS; ; delayMs = Math.min(delayMs * 2, MAX_DELAY_MS)) {
    if (current) {
      await current.over;
      if (!current.tunnelled && !signal.aborted) await once(signal, "abort");
      if (signal.aborted) return undefined;
      delayMs = FIRST_DELAY_MS;
      onProgress(`Lost the connection to ${target.destination}. Reconnecting`);
      current = undefined;
    }
    try {
      await pause(delayMs, undefined, { signal });
      current = await attach({ ...options, ask: askAgain }, clientId);
      onProgress(`Reconnected to ${target.destination}`);
    } catch (error) {
      if (signal.aborted) return undefined;
      if (isFinal(error)) return error;
      if (declined) return new Error(messageOf(error));
    }
  }
}

/** Makes an SSH host an outpost of the Habitat, and keeps its tunnel up, if it needs one, until closed. */
export async function connectRemote(given: RemoteOptions): Promise<Remote> {
  const closing = new AbortController();
  const options = {
    ...given,
    target: checkTarget(given.target),
    signal: AbortSignal.any([given.signal, closing.signal]),
  };
  const clientId = randomUUID();
  options.onProgress(`Connecting to ${options.target.destination}`);
  const first = await attach(options, clientId);
  const ended = keepUp(first, options, clientId);
  return {
    instanceId: first.instanceId,
    tunnelled: first.tunnelled,
    ended,
    async close() {
      closing.abort();
      await ended;
    },
  };
}
