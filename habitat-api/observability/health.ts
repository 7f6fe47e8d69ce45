import { once, setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { FastifyInstance, FastifyRequest } from "fastify";
import type { Habitat } from "../habitat.ts";
import { errorBody } from "../server/graphql.ts";

const STORAGE_PATIENCE_MS = 2000;
const GOODBYE_MS = 1000;
const GOING_AWAY = 1001;

/** A load balancer asks these under any name, so they skip the Host check and tell a stranger only yes or no. */
export const isHealthCheck = ({ routeOptions: { url } }: FastifyRequest): boolean =>
  url === "/healthz" || url === "/readyz";

export interface Health {
  /** Readiness drops, and everything else goes on. */
  drain(): void;
  /** Turns new requests away, and tells every socket to go elsewhere. */
  leave(): Promise<void>;
}

export function serveHealth(
  app: FastifyInstance,
  habitat: Habitat,
  isOwnHost: (request: FastifyRequest) => boolean,
): Health {
  let phase: "serving" | "draining" | "leaving" = "serving";
  let asking: Promise<boolean> | undefined;

  /** One question at a time, however many ask, since asking needs no token. */
  function storageAnswers(): Promise<boolean> {
    asking ??= Promise.allSettled([habitat.storage.db.raw("select 1"), habitat.log.head("readiness")]).then((all) => {
      asking = undefined;
      return all.every(({ status }) => status === "fulfilled");
    });
    return Promise.race([asking, sleep(STORAGE_PATIENCE_MS, false, { ref: false })]);
  }

  app.addHook("onRequest", async (request, reply) => {
    if (phase === "leaving" && !isHealthCheck(request))
      return reply.code(503).send(errorBody("INTERNAL", "This Habitat node is stopping."));
  });
  app.get("/healthz", (request, reply) => {
    // The id lets an SSH host check that an address leads to this Habitat before it sends a token there.
    if (isOwnHost(request)) reply.header("anima-habitat", habitat.id);
    return reply.send({ ok: true });
  });
  app.get("/readyz", async (_, reply) => {
    const ok = phase === "serving" && (habitat.cluster?.joined ?? true) && (await storageAnswers());
    return reply.code(ok ? 200 : 503).send({ ok });
  });

  return {
    drain() {
      phase = "draining";
    },
    async leave() {
      phase = "leaving";
      const signal = AbortSignal.timeout(GOODBYE_MS);
      setMaxListeners(0, signal);
      await Promise.allSettled(
        [...app.websocketServer.clients].map((socket) => {
          socket.close(GOING_AWAY, "The Habitat is stopping");
          return once(socket, "close", { signal });
        }),
      );
    },
  };
}
