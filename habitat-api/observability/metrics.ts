import type { FastifyInstance } from "fastify";
import type { TurnOutcome } from "../../domain/conversation/events.ts";
import { storageError } from "../../events/sql/errors.ts";
import type { Habitat } from "../habitat.ts";
import { errorBody } from "../server/graphql.ts";
import { watchActivity } from "./activity.ts";
import { timeSteps } from "./step-overhead.ts";

/** Steps that are remembered for a first scrape, which on most Habitats never comes. */
const EARLY_STEPS = 10_000;

/** `GET /metrics`. The Prometheus library is loaded by the first scrape. */
export function serveMetrics(app: FastifyInstance, habitat: Habitat): void {
  const turns: Record<TurnOutcome, number> = { completed: 0, cancelled: 0, failed: 0 };
  const early: number[] = [];
  let observe = (seconds: number): unknown => early.length < EARLY_STEPS && early.push(seconds);
  const time = timeSteps((seconds) => observe(seconds));
  watchActivity(habitat.log, (event) => {
    if (event.type === "TurnEnded") turns[event.data.outcome]++;
    time(event);
  });

  async function load() {
    const { registry, observeStep } = (await import("./registry.ts")).createRegistry(habitat, turns);
    for (const seconds of early.splice(0)) observeStep(seconds);
    observe = observeStep;
    return registry;
  }
  let loaded: ReturnType<typeof load> | undefined;

  app.get("/metrics", async (request, reply) => {
    try {
      const principal = await habitat.tokens.authenticate(request.headers.authorization);
      if (principal?.role !== "viewer" && principal?.role !== "operator") {
        const [status, code] = principal ? [403, "FORBIDDEN"] : [401, "UNAUTHENTICATED"];
        const body = errorBody(code, "This needs a viewer's token: send Authorization: Bearer TOKEN.");
        return reply.code(status).header("www-authenticate", "Bearer").send(body);
      }
      loaded ??= load();
      const registry = await loaded;
      const text = await registry.metrics();
      return reply.type(registry.contentType).send(text);
    } catch (error) {
      const { code, message } = storageError(error);
      return reply.code(503).send(errorBody(code, message));
    }
  });
}
