import {
  createContext,
  type ReactNode,
  use,
  useCallback,
  useEffect,
  useMemo,
  useRef,
  useSyncExternalStore,
} from "react";
import {
  type AnyVariables,
  Client,
  type CombinedError,
  Provider,
  subscriptionExchange,
  useClient,
  useQuery,
} from "urql";
import {
  type HabitatConnection,
  type LinkStatus,
  type Operation,
  OUTAGE_RETRY_MS,
} from "../../client/api/connection.ts";
import { LinkError } from "../../client/api/socket.ts";
import { messageOf, StorageOutage } from "../../domain/errors.ts";
import { toast } from "../ui/toasts.tsx";

const ConnectionContext = createContext<HabitatConnection | null>(null);

/** urql, with every operation on the one shared socket. It has no cache: subscriptions keep what is shown current. */
function createClient(habitat: HabitatConnection): Client {
  const exchange = subscriptionExchange({
    enableAllOperations: true,
    forwardSubscription: ({ query = "", variables = {} }) => ({
      subscribe(sink) {
        const left = new AbortController();
        habitat
          .socket()
          .then((socket) => {
            if (left.signal.aborted) return;
            const { done, stop } = socket.subscribe<Record<string, unknown>>(query, variables, (data) =>
              sink.next({ data }),
            );
            left.signal.addEventListener("abort", stop);
            return done;
          })
          .then(sink.complete, sink.error);
        return { unsubscribe: () => left.abort() };
      },
    }),
  });
  return new Client({ url: "/graphql", exchanges: [exchange] });
}

export function HabitatProvider({ habitat, children }: { habitat: HabitatConnection; children: ReactNode }) {
  const client = useMemo(() => createClient(habitat), [habitat]);
  return (
    <ConnectionContext value={habitat}>
      <Provider value={client}>{children}</Provider>
    </ConnectionContext>
  );
}

export function useHabitat(): HabitatConnection {
  const habitat = use(ConnectionContext);
  if (!habitat) throw new Error("useHabitat needs a HabitatProvider");
  return habitat;
}

export function useLinkStatus(): LinkStatus {
  const habitat = useHabitat();
  return useSyncExternalStore(habitat.onStatus, () => habitat.status);
}

/** The `AnimaError` or `LinkError` inside urql's wrapper. */
const unwrap = (error: CombinedError): Error => error.networkError ?? error;

export interface Loaded<Result> {
  data: Result | undefined;
  error: Error | undefined;
  fetching: boolean;
  refetch(): void;
}

/** Runs a query, and again after each reconnection or outage of the database. While the Habitat is away, the last result stays. */
export function useApi<Result, Variables extends object>(
  query: Operation<Result, Variables>,
  variables: Variables,
  pause = false,
): Loaded<Result> {
  const online = useLinkStatus().state === "online";
  const [result, run] = useQuery<Result>({ query, variables: variables as AnyVariables, pause: pause || !online });
  const refetch = useCallback(() => run({ requestPolicy: "network-only" }), [run]);
  const error = result.error && unwrap(result.error);
  useEffect(() => {
    if (!(error instanceof StorageOutage) || pause || !online) return;
    const timer = setTimeout(refetch, OUTAGE_RETRY_MS);
    return () => clearTimeout(timer);
  }, [error, pause, online, refetch]);
  const last = useRef(result.data);
  useEffect(() => {
    if (!(error instanceof LinkError)) last.current = result.data;
  });
  if (error instanceof LinkError) return { data: last.current, error: undefined, fetching: true, refetch };
  return { data: result.data, error, fetching: result.fetching, refetch };
}

/** Runs a mutation, and rejects with its error. */
export function useMutate() {
  const client = useClient();
  return useCallback(
    async <Result, Variables extends object>(
      mutation: Operation<Result, Variables>,
      variables: Variables,
    ): Promise<Result> => {
      const { data, error } = await client.mutation<Result>(mutation, variables as AnyVariables);
      if (error) throw unwrap(error);
      return data as Result;
    },
    [client],
  );
}

/** For `.catch`, where a failure has no better place than a toast. */
export const showError = (error: unknown): void => toast(messageOf(error), "error");
