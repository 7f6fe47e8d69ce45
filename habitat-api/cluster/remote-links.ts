import { setMaxListeners } from "node:events";
import { toolCallFor } from "../../commands/agent/delivery.ts";
import type { Services } from "../../commands/services.ts";
import type { CallRef, OutpostMessage, Reply } from "../../domain/outpost/protocol.ts";
import type { Cluster } from "../../events/cluster.ts";
import { ask, type Link, offline } from "../outpost-link.ts";

/** A call travels as its name alone: the node that holds the outpost reads it from the log. */
type Forwarded = { instanceId: string } & (Exclude<OutpostMessage, { type: "call" }> | ({ type: "call" } & CallRef));

/** The outposts that are attached to other nodes. The log says which node holds each. */
export class RemoteLinks {
  readonly #links = new Map<string, Link & { attachment: number }>();

  constructor(
    private readonly services: Services,
    private readonly cluster: Cluster,
    local: (instanceId: string) => Link | undefined,
  ) {
    cluster.on<Forwarded>("to-outpost", (message, from) => {
      this.#pass(message, from, local(message.instanceId)).catch((error) => {
        services.report(error, "forwarding to an outpost");
        // Its probe attaches again, and whatever was meant for it is sent again.
        local(message.instanceId)?.end();
      });
    });
    cluster.on<{ instanceId: string; requestId: string; reply: Reply }>(
      "from-outpost",
      ({ instanceId, requestId, reply }) => this.#links.get(instanceId)?.requests.get(requestId)?.(reply),
    );
    cluster.onRejoin(() => {
      for (const link of this.#links.values()) link.end();
    });
  }

  async #pass({ instanceId, ...message }: Forwarded, from: string, link: Link | undefined): Promise<void> {
    if (message.type === "request") {
      const reply = link ? await ask(link, message.method, message.params) : offline(instanceId);
      await this.cluster.publish("from-outpost", { instanceId, requestId: message.requestId, reply }, { to: from });
    } else if (message.type === "cancel") link?.send(message);
    else if (message.type === "call" && link) {
      const call = await this.services.conversations.use(message.conversationId, (conversation) =>
        toolCallFor(this.services, conversation, message.callId, link.bootId),
      );
      if (call) link.send(call);
    }
  }

  find(instanceId: string): Promise<Link | undefined> {
    return this.services.outposts.use(instanceId, ({ state: { bootId, node, attachment } }) => {
      const held = this.#links.get(instanceId);
      if (bootId && held?.attachment === attachment) return held;
      held?.end();
      return bootId && node && node !== this.cluster.nodeId
        ? this.#open(instanceId, bootId, node, attachment)
        : undefined;
    });
  }

  /** Resolves when another node holds the outpost, or as soon as `signal` aborts. */
  untilOnline(instanceId: string, signal: AbortSignal): Promise<void> {
    return this.services.outposts.use(instanceId, (outpost) =>
      outpost.until(() => !!outpost.state.bootId && outpost.state.node !== this.cluster.nodeId, signal),
    );
  }

  #open(instanceId: string, bootId: string, node: string, attachment: number): Link {
    const closed = new AbortController();
    setMaxListeners(0, closed.signal);
    const link: Link & { attachment: number } = {
      instanceId,
      bootId,
      attachment,
      closed: closed.signal,
      requests: new Map(),
      send: (message) => {
        const brief =
          message.type === "call"
            ? { type: "call", conversationId: message.conversationId, callId: message.callId }
            : message;
        this.cluster.publish("to-outpost", { ...brief, instanceId }, { to: node }).catch(link.end);
      },
      end: () => {
        if (this.#links.get(instanceId) === link) this.#links.delete(instanceId);
        closed.abort();
        for (const settle of link.requests.values()) settle(offline(instanceId));
      },
    };
    this.#links.set(instanceId, link);
    this.services.outposts
      .use(instanceId, (outpost) =>
        outpost.until(() => !outpost.state.bootId || outpost.state.attachment !== attachment, closed.signal),
      )
      .then(link.end, link.end);
    return link;
  }
}
