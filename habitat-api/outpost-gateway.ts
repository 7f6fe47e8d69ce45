import { EventEmitter, on, once, setMaxListeners } from "node:events";
import { resumeGitActions } from "../commands/git/follow.ts";
import { newId } from "../commands/ids.ts";
import { unwantedCalls } from "../commands/outpost-reports.ts";
import type { OutpostLinks, Services } from "../commands/services.ts";
import { watchShells } from "../commands/shells/watch.ts";
import { AnimaError, StorageOutage } from "../domain/errors.ts";
import type {
  Hello,
  OutpostMessage,
  Reply,
  RequestMethod,
  RequestParams,
  RequestReply,
} from "../domain/outpost/protocol.ts";
import { storageError } from "../events/sql/errors.ts";
import { RemoteLinks } from "./cluster/remote-links.ts";
import { ask, type Link, offline } from "./outpost-link.ts";

const OUTAGE_RETRY_MS = 500;

/** The attached probes: at most one link for each instance. */
export class OutpostGateway implements OutpostLinks {
  readonly #links = new Map<string, Link>();
  readonly #byPeer = new WeakMap<object, Link>();
  readonly #arrivals = new EventEmitter().setMaxListeners(0);

  readonly #remote: RemoteLinks | undefined;

  constructor(private readonly services: Services) {
    this.#remote = services.cluster && new RemoteLinks(services, services.cluster, (id) => this.#links.get(id));
  }

  async find(instanceId: string): Promise<Link | undefined> {
    // The log comes first: a probe that has moved to another node may have left a dead socket here.
    return (await this.#remote?.find(instanceId)) ?? this.#links.get(instanceId);
  }

  async untilOnline(instanceId: string, until: AbortSignal): Promise<void> {
    if (this.#links.has(instanceId) || until.aborted) return;
    const over = new AbortController();
    const stop = () => over.abort();
    until.addEventListener("abort", stop);
    const waits = [
      once(this.#arrivals, instanceId, { signal: over.signal }).catch(() => {}),
      this.#remote?.untilOnline(instanceId, over.signal),
    ];
    await Promise.race(waits.filter(Boolean)).finally(() => {
      until.removeEventListener("abort", stop);
      stop();
    });
  }

  async request<M extends RequestMethod>(
    instanceId: string,
    method: M,
    params: RequestParams<M>,
  ): Promise<RequestReply<M>> {
    const link = await this.find(instanceId);
    const reply = link ? await ask(link, method, params) : offline(instanceId);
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
    const { outposts, cluster } = this.services;
    const welcome = await this.#identify(actor, hello);
    const { instanceId } = welcome;
    const held = this.#links.get(instanceId);
    const taken = new AnimaError("CONFLICT", `Another probe is attached as outpost ${instanceId}.`);
    if (held && held.bootId !== hello.bootId) throw taken;
    signal.throwIfAborted();
    held?.end();

    const closed = new AbortController();
    setMaxListeners(0, closed.signal);
    const outbox = new EventEmitter();
    const messages = on(outbox, "message", { close: ["end"] } as object) as AsyncIterableIterator<[OutpostMessage]>;
    const link: Link = {
      instanceId,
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
      await outposts.use(instanceId, (outpost) => {
        const { bootId, node } = outpost.state;
        // If that node is dead, the others say so within a second, and the probe's next try succeeds.
        if (bootId && bootId !== hello.bootId && node !== cluster?.nodeId && cluster) throw taken;
        if (!closed.signal.aborted) outpost.attach(hello, cluster?.nodeId);
      });
      // Only once the link is listed: a turn cancelled from here on recalls its own calls.
      const unwanted = await unwantedCalls(this.services, instanceId, hello.running);
      for (const call of unwanted) link.send({ type: "cancel", ...call });
    } catch (error) {
      link.end();
      throw error;
    }
    this.#arrivals.emit(instanceId);
    watchShells(this.services, instanceId).catch((error) => this.services.report(error, "following shells"));
    resumeGitActions(this.services, instanceId).catch((error) => this.services.report(error, "following git"));
    return (async function* () {
      for await (const [message] of messages) yield message;
    })();
  }

  #recordDetached(instanceId: string): void {
    this.services.outposts
      .use(
        instanceId,
        (outpost) =>
          !this.#links.has(instanceId) && outpost.state.node === this.services.cluster?.nodeId && outpost.detach(),
      )
      .catch((error) => {
        this.services.report(error, "recording that an outpost left");
        // While this node lives no other records it, and the outpost would count as attached here for good.
        if (storageError(error) instanceof StorageOutage)
          setTimeout(() => this.#recordDetached(instanceId), OUTAGE_RETRY_MS).unref();
      });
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
