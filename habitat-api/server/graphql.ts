import type { FastifyInstance } from "fastify";
import { type GraphQLError, specifiedScalarTypes, validate } from "graphql";
import mercurius, { type IResolvers } from "mercurius";
import { StorageOutage } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import { storageError } from "../../events/sql/errors.ts";
import { API } from "../api/index.ts";
import type { Caller } from "../api/resolver.ts";
import type { Habitat } from "../habitat.ts";
import { checkOperations, type MercuriusConnection } from "./socket-operations.ts";
import { SocketWarden } from "./sockets.ts";

export const errorBody = (code: string, message: string, more?: object) => ({
  errors: [{ message, extensions: { code, ...more } }],
});

const withCode = (error: GraphQLError) => ({ ...error, extensions: { code: "BAD_INPUT", ...error.extensions } });

/** Left to itself, graphql-jit looks up graphql's version for each value. Mercurius's types lack this option. */
const COMPILER = {
  compilerOptions: {
    customSerializers: Object.fromEntries(specifiedScalarTypes.map((type) => [type.name, type.coerceOutputValue])),
  },
};

export async function serveGraphql(app: FastifyInstance, habitat: Habitat): Promise<void> {
  const warden = new SocketWarden(habitat);
  const callers = new WeakMap<object, Caller>();
  app.addHook("preClose", async () => warden.close());
  app.websocketServer.on("connection", (socket, request) => warden.watch(socket, request.socket));

  // Browsers cannot set headers on a WebSocket, so its token comes with connection_init instead.
  app.addHook("onRequest", async (request, reply) => {
    if (request.routeOptions.url !== "/graphql" || (request.ws && request.method === "GET")) return;
    const principal = await habitat.tokens.authenticate(request.headers.authorization).catch(storageError);
    if (principal instanceof Error) {
      const more = principal instanceof StorageOutage ? { outage: true } : {};
      return reply.code(503).send(errorBody(principal.code, principal.message, more));
    }
    if (!principal) {
      const body = errorBody("UNAUTHENTICATED", "This needs a valid token: send Authorization: Bearer TOKEN.");
      return reply.code(401).header("www-authenticate", "Bearer").send(body);
    }
    callers.set(request, { habitat, principal, peer: request });
  });

  const resolvers: Record<string, object> = {};
  for (const part of API) {
    for (const [type, fields] of Object.entries(part.resolvers)) resolvers[type] = { ...resolvers[type], ...fields };
  }

  // `csrfPrevention` stays off: it refuses WebSocket upgrades, and no other site can send the token anyway.
  await app.register(mercurius, {
    schema: API.map(({ schema }) => schema),
    resolvers: resolvers as IResolvers,
    context: (request) => ({ caller: callers.get(request) }),
    // A query that comes again is compiled, which makes long lists several times faster.
    jit: 1,
    ...COMPILER,
    queryDepth: LIMITS.queryDepth,
    graphql: { parseOptions: { maxTokens: LIMITS.queryTokens } },
    errorFormatter(execution, context) {
      const { statusCode, response } = mercurius.defaultErrorFormatter(execution, context);
      return { statusCode, response: { ...response, errors: response.errors?.map(withCode as never) } };
    },
    subscription: {
      fullWsTransport: true,
      // Mercurius calls this as a method of its connection, which is the only way to the socket from here.
      async onConnect(this: MercuriusConnection, { payload }: { payload?: Record<string, unknown> }) {
        checkOperations(this);
        const principal = await warden.signIn(this.socket, payload?.authorization ?? payload?.Authorization);
        return principal
          ? { caller: { habitat, principal, peer: this.socket, overSocket: true } satisfies Caller }
          : false;
      },
    },
  });

  // Mercurius validates queries and mutations, but not subscriptions.
  app.graphql.addHook("preSubscriptionExecution", async (schema, document) => {
    const [problem] = validate(schema, document);
    if (problem) throw Object.assign(problem, withCode(problem));
  });
}
