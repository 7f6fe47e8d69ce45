import { GraphQLError } from "graphql";
import { AnimaError, messageOf, StorageOutage } from "../../domain/errors.ts";
import { isOutage, storageError } from "../../events/sql/errors.ts";
import type { Habitat } from "../habitat.ts";
import type { Principal, Role } from "../tokens.ts";

export interface Caller {
  habitat: Habitat;
  principal: Principal;
  /** The socket, or the HTTP request, that the operation came on. */
  peer: object;
  overSocket?: true;
}

/** One subject of the API: its types, and the resolvers of its fields. */
export interface ApiPart {
  schema: string;
  resolvers: Record<string, object>;
}

function toGraphqlError(thrown: unknown, { habitat }: Caller): GraphQLError {
  // A node that has lost its session has lost its database, whatever the driver calls that.
  const away = habitat.cluster && !(thrown instanceof AnimaError) && (!habitat.cluster.joined || isOutage(thrown));
  const error = away ? new StorageOutage(storageError(thrown).message) : thrown;
  const known = error instanceof AnimaError;
  if (!known) habitat.report(error, "answering a request");
  const extensions = { code: known ? error.code : "INTERNAL", ...(error instanceof StorageOutage && { outage: true }) };
  return new GraphQLError(messageOf(error), { extensions });
}

/** Every root field is made by one of the guards below, so none can forget to say who may use it. */
function guard(...roles: Role[]) {
  const field =
    <Args, Result>(resolve: (args: Args, caller: Caller) => Result | Promise<Result>) =>
    async (_: unknown, args: Args, { caller }: { caller: Caller }): Promise<Result> => {
      try {
        const { role } = caller.principal;
        if (!roles.includes(role)) {
          throw new AnimaError("FORBIDDEN", `This needs a token with the role ${roles.join(" or ")}, not ${role}.`);
        }
        return await resolve(args, caller);
      } catch (error) {
        throw toGraphqlError(error, caller);
      }
    };

  /** A generator cannot be returned from while it waits, so `signal` wakes it when the subscriber leaves. */
  const subscription = <Args, Item>(
    open: (args: Args, caller: Caller, signal: AbortSignal) => AsyncIterator<Item> | Promise<AsyncIterator<Item>>,
  ) => ({
    // Over HTTP, GraphQL runs this alone, without `subscribe`.
    resolve: (item: Item, _: unknown, { caller }: { caller: Caller }) => {
      if (caller.overSocket) return item;
      throw toGraphqlError(
        new AnimaError("BAD_INPUT", "A subscription needs a WebSocket (graphql-transport-ws)."),
        caller,
      );
    },
    subscribe: field(async (args: Args, caller): Promise<AsyncIterableIterator<Item>> => {
      const left = new AbortController();
      const fail = (error: unknown): never => {
        left.abort();
        throw error;
      };
      const source = await (async () => open(args, caller, left.signal))().catch(fail);
      const iterator: AsyncIterableIterator<Item> = {
        [Symbol.asyncIterator]: () => iterator,
        next: () => source.next().catch((error) => fail(toGraphqlError(error, caller))),
        async return() {
          left.abort();
          await source.return?.().catch(() => {});
          return { done: true, value: undefined };
        },
      };
      return iterator;
    }),
  });
  return Object.assign(field, { subscription });
}

export const anyone = guard("operator", "viewer", "outpost");
export const viewer = guard("operator", "viewer");
export const operator = guard("operator");
export const outpost = guard("operator", "outpost");

/** The read models, showing everything in the log. When they cannot be written, as on a full disk, as they stand. */
export async function freshViews({ habitat }: Caller) {
  await habitat.views.follower.catchUp().catch(() => {});
  return habitat.views;
}

export function inRange(
  name: string,
  value: number | null | undefined,
  fallback: number,
  min: number,
  max = 2 ** 31,
): number {
  if (value === null || value === undefined) return fallback;
  if (value < min || value > max) {
    throw new AnimaError("BAD_INPUT", `${name} must be ${value < min ? `at least ${min}` : `at most ${max}`}.`);
  }
  return value;
}
