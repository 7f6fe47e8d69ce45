import { EventEmitter, on, once, setMaxListeners } from "node:events";
import { newId } from "../commands/ids.ts";
import { unwantedCalls } from "../commands/outpost-reports.ts";
import type { OutpostLink, OutpostLinks, Services } from "../commands/services.ts";
import { AnimaError } from "../domain/errors.ts";
import type {
  Hello,
  OutpostMessage,
  Reply,
  RequestMethod,
  RequestParams,
  RequestReply,
} from "../domain/outpost/protocol.ts";

const REQUEST_TIMEOUT_MS = 120_000;

interface Link extends OutpostLink {
  instanceId: string;
  /** The socket that attached: the only one that may speak for the instance. */
  peer: object;
  requests: Map<string, (reply: Reply) => void>;
  end(): void;
}

const offline = (instanceId: string): Reply & { ok: false } => ({
  ok: false,
  code: "OUTPOST_OFFLINE",
  message: `Outpost ${instanceId} is offline. Start anima-probe on that machine.`,
});

/** The attached probes: at most one link for each instance. */
export class OutpostGateway implements OutpostLinks {
  readonly #links = new Map<string, Link>();
  readonly #byPeer = new WeakMap<object, Link>();
  readonly #arrivals = new EventEmitter().setMaxListeners(0);

  constructor(private readonly services: Services) {}

  get(instanceId: string): OutpostLink | undefined {
    return this.#links.get(instanceId);
  }

  online(): string[] {
    return [...this.#links.keys()];
  }

  async untilOnline(instanceId: string, signal: AbortSignal): Promise<void> {
    if (!this.#links.has(instanceId)) await once(this.#arrivals, instanceId, { signal }).catch(() => {});
  }

  async request<M extends RequestMethod>(
    instanceId: string,
    method: M,
    params: RequestParams<M>,
  ): Promise<RequestReply<M>> {
    const link = this.#links.get(instanceId);
    const requestId = newId();
    let timer: NodeJS.Timeout | undefined;
    const reply = await new Promise<Reply>((resolve) => {
      if (!link) return resolve(offline(instanceId));
      const late = () => resolve({ ...offline(instanceId), message: `Outpost ${instanceId} did not answer in time.` });
      timer = setTimeout(late, REQUEST_TIMEOUT_MS);
      link.requests.set(requestId, resolve);
      link.send({ type: "request", requestId, method, params });
    });
    clearTimeout(timer);
    link?.requests.delete(requestId);
    if (!reply.ok) throw new AnimaError(reply.code, reply.message);
    return reply.value as RequestReply<M>;
  }

  /** The instance that this socket attached as. */
  instanceOf(peer: object): string {
    return this.#linkOf(peer).instanceId;
  }

  reply(peer: object, requestId: string, reply: Reply): void {
    this.#linkOf(peer).requests.get(requestId)?.(reply);
  }

  #linkOf(peer: object): Link {
    const link = this.#byPeer.get(peer);
    if (!link) throw new AnimaError("FORBIDDEN", "Only a socket that has attached may publish.");
    return link;
  }

  /** The messages for a probe, until `signal` aborts or the same process attaches again. */
  async attach(
    actor: string,
    hello: Hello,
    peer: object,
    signal: AbortSignal,
  ): Promise<AsyncGenerator<OutpostMessage>> {
    const { outposts } = this.services;
    const welcome = await this.#identify(actor, hello);
    const { instanceId } = welcome;
    const held = this.#links.get(instanceId);
    if (held && held.bootId !== hello.bootId) {
      throw new AnimaError("CONFLICT", `Another probe is attached as outpost ${instanceId}.`);
    }
    signal.throwIfAborted();
    held?.end();

    const closed = new AbortController();
    setMaxListeners(0, closed.signal);
    const outbox = new EventEmitter();
    const messages = on(outbox, "message", { close: ["end"] } as object) as AsyncIterableIterator<[OutpostMessage]>;
    const link: Link = {
      instanceId,
      peer,
      bootId: hello.bootId,
      closed: closed.signal,
      requests: new Map(),
      send: (message) => outbox.emit("message", message),
      end: () => {
        if (closed.signal.aborted) return;
        this.#links.delete(instanceId);
        closed.abort();
        outbox.emit("end");
        for (const settle of link.requests.values()) settle(offline(instanceId));
        this.#recordDetached(instanceId);
      },
    };
    signal.addEventListener("abort", link.end);
    link.send({ type: "welcome", ...welcome });
    this.#links.set(instanceId, link);
    this.#byPeer.set(peer, link);
    try {
      // Only once the link is listed: a turn cancelled from here on recalls its own calls.
      const unwanted = await unwantedCalls(this.services, instanceId, hello.running);
      for (const call of unwanted) link.send({ type: "cancel", ...call });
      await outposts.use(instanceId, (outpost) => !closed.signal.aborted && outpost.attach(hello));
    } catch (error) {
      link.end();
      throw error;
    }
    this.#arrivals.emit(instanceId);
    return (async function* () {
      for await (const [message] of messages) yield message;
    })();
  }

  #recordDetached(instanceId: string): void {
    this.services.outposts
      .use(instanceId, (outpost) => !this.#links.has(instanceId) && outpost.detach())
      .catch((error) => this.services.report(error, "recording that an outpost left"));
  }

  /** A claim that this Habitat does not know, as after restoring an old backup, gets a new identity. */
  async #identify(actor: string, { identity, appId }: Hello): Promise<{ instanceId: string; key?: string }> {
    const { outposts } = this.services;
    const known =
      identity &&
      (await outposts.use(identity.instanceId, (outpost) => {
        if (!outpost.isEmpty) outpost.assertKey(identity.key);
        return !outpost.isEmpty;
      }));
    if (known) return { instanceId: identity.instanceId };
    const instanceId = newId();
    return { instanceId, key: await outposts.use(instanceId, (outpost) => outpost.register(actor, appId)) };
  }
}
