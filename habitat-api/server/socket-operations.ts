import { GraphQLError, getOperationAST, parse } from "graphql";
import type { WebSocket } from "ws";
import { messageOf } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import { OUTPOST_OPERATIONS } from "../../domain/outpost/protocol.ts";

/** An outpost sends these at every step. */
const KNOWN = new Set<string>(Object.values(OUTPOST_OPERATIONS));

interface Start {
  payload?: { query?: unknown; operationName?: string };
}

/** The part of mercurius's connection class that Anima relies on. It is not public API; the tests pin it. */
export interface MercuriusConnection {
  socket: WebSocket;
  handleGQLStart(message: Start, operation: object): Promise<void>;
}

function explained(error: unknown): GraphQLError {
  const cause = error instanceof Error && "errors" in error && Array.isArray(error.errors) ? error.errors[0] : error;
  const extensions = { code: "BAD_INPUT", ...(cause instanceof GraphQLError && cause.extensions) };
  return new GraphQLError(messageOf(cause), { extensions });
}

/** On a socket, mercurius skips the size limit and the error formatter that it applies over HTTP. */
export function checkOperations(connection: MercuriusConnection): void {
  if (Object.hasOwn(connection, "handleGQLStart")) return;
  const start = connection.handleGQLStart.bind(connection);
  connection.handleGQLStart = async (message, operation) => {
    try {
      const { query, operationName } = message.payload ?? {};
      if (typeof query !== "string") throw new Error("The query must be a string.");
      if (!KNOWN.has(query) && !getOperationAST(parse(query, { maxTokens: LIMITS.queryTokens }), operationName)) {
        throw new Error("Name one of the document's operations in operationName.");
      }
      await start(message, operation);
    } catch (error) {
      throw explained(error);
    }
  };
}
