import type { AddressInfo } from "node:net";
import websocket from "@fastify/websocket";
import fastify, { type FastifyError } from "fastify";
import { AnimaError, hasCode } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import { adoptTurns, watchNodes } from "../cluster/adopt.ts";
import { publicUrlOf } from "../config.ts";
import type { Habitat } from "../habitat.ts";
import { isHealthCheck, serveHealth } from "../observability/health.ts";
import { serveMetrics } from "../observability/metrics.ts";
import { errorBody, serveGraphql } from "./graphql.ts";
import { originProblem } from "./origin.ts";
import { serveWorkbench } from "./workbench.ts";

export interface Server {
  /** How this machine reaches it. */
  url: string;
  /** A single-use stand-in for a token, for a link that passes through a command line. */
  ticketFor(token: string): string;
  /** Says that it is not ready, and goes on serving. */
  drain(): void;
  close(): Promise<void>;
}

export async function startServer(habitat: Habitat, { host, port }: { host: string; port: number }): Promise<Server> {
  const publicUrl = publicUrlOf(habitat.config());
  const app = fastify({
    bodyLimit: LIMITS.requestBytes,
    forceCloseConnections: true,
    // The routes' schemas are mercurius's own and fixed. Checking them against the meta-schema slows every start.
    ajv: { customOptions: { validateSchema: false, meta: false } },
    // Mercurius's response schema says nothing about `data`, so a serialiser compiled from it only adds work.
    schemaController: { compilersFactory: { buildSerializer: () => () => JSON.stringify } },
  });
  app.removeContentTypeParser("text/plain");
  // Before any hook that may refuse an upgrade: the plugin closes only the refused sockets that it has seen.
  await app.register(websocket, { options: { maxPayload: LIMITS.socketMessageBytes } });
  app.addHook("onRequest", async (request, reply) => {
    reply.header("x-content-type-options", "nosniff");
    const problem = originProblem(request.headers, host, publicUrl);
    if (problem && !isHealthCheck(request)) return reply.code(403).send(errorBody("FORBIDDEN", problem));
    if (Number(request.headers["content-length"]) > LIMITS.requestBytes) {
      return reply.code(413).send(errorBody("BAD_INPUT", `A request may have ${LIMITS.requestBytes / 2 ** 20} MiB.`));
    }
  });
  app.setErrorHandler((error: FastifyError, _, reply) => {
    const status = error.statusCode ?? 500;
    return reply.code(status).send(errorBody(status < 500 ? "BAD_INPUT" : "INTERNAL", error.message));
  });
  const health = serveHealth(app, habitat, ({ headers }) => !originProblem(headers, host, publicUrl));
  serveMetrics(app, habitat);
  const ticketFor = await serveWorkbench(app);
  await serveGraphql(app, habitat);
  try {
    await app.listen({ host, port });
  } catch (error) {
    await app.close();
    if (hasCode(error, "EADDRINUSE"))
      throw new AnimaError("CONFLICT", `Port ${port} is in use. Choose another with --port.`);
    throw error;
  }
  await adoptTurns(habitat);
  const stopWatching = habitat.cluster && watchNodes(habitat);
  const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host.includes(":") ? `[${host}]` : host;
  return {
    url: `http://${reachable}:${(app.server.address() as AddressInfo).port}`,
    ticketFor,
    drain: health.drain,
    async close() {
      stopWatching?.();
      await habitat.pause();
      await health.leave();
      await app.close();
      await habitat.close();
    },
  };
}
