import { createContext, type ReactNode, use, useEffect, useMemo, useState } from "react";
import { useClient } from "urql";
import type { Operation } from "../../client/api/connection.ts";
import * as api from "../../client/api/operations.ts";
import { LIMITS } from "../../domain/limits.ts";
import { useApi, useLinkStatus } from "./habitat.tsx";

type None = Record<string, never>;

/** A query's rows, overlaid with what its subscription has sent since this connection began. */
export function useLiveRows<Row, Variables extends object = None>(
  query: Operation<Record<string, Row[]>, Variables>,
  changed: Operation<Record<string, Row>, Variables> | Operation<Record<string, Row>, None>,
  variables: Variables,
  keyOf: (row: Row) => string,
): Row[] | undefined {
  const client = useClient();
  const status = useLinkStatus();
  const [changes, setChanges] = useState<ReadonlyMap<string, Row>>(new Map());
  const [subscribed, setSubscribed] = useState<string>();
  const key = JSON.stringify(variables);
  useEffect(() => {
    if (status.state !== "online") return;
    setChanges(new Map());
    const { unsubscribe } = client.subscription<Record<string, Row>>(changed, JSON.parse(key)).subscribe(({ data }) => {
      const [row] = Object.values(data ?? {});
      if (row) setChanges((held) => new Map(held).set(keyOf(row), row));
    });
    setSubscribed(key);
    return () => {
      unsubscribe();
      setSubscribed(undefined);
    };
  }, [client, changed, key, keyOf, status]);
  // The query follows the subscription, so that no change falls between them.
  const { data } = useApi(query, variables, subscribed !== key);
  return useMemo(() => {
    const [rows] = Object.values(data ?? {});
    return rows && [...new Map([...rows.map((row) => [keyOf(row), row] as const), ...changes]).values()];
  }, [data, changes, keyOf]);
}

export interface Lists {
  outposts: api.OutpostSummary[] | undefined;
  /** Nothing can be changed, and no outpost reached, unless the token is known to be an operator's. */
  readOnly: boolean;
  /** A page that differs by role waits for this, so as to show neither role's version to the other. */
  roleKnown: boolean;
}

const ListsContext = createContext<Lists>({ outposts: undefined, readOnly: true, roleKnown: false });
export const useLists = (): Lists => use(ListsContext);

interface Recent {
  /** Newest activity first; `undefined` while loading. */
  conversations: api.ConversationSummary[] | undefined;
  /** The list is full, so there may be older ones. */
  partial: boolean;
}

/** Apart from the other lists, which most of the page reads, since this one changes with every turn of any agent. */
const RecentContext = createContext<Recent>({ conversations: undefined, partial: false });
export const useRecent = (): Recent => use(RecentContext);

const conversationKey = ({ id }: api.ConversationSummary) => id;
const outpostKey = ({ instanceId }: api.OutpostSummary) => instanceId;

/** A token's role never changes, so the first answer is kept. */
function useRole(): string | undefined {
  const [role, setRole] = useState<string>();
  const { data } = useApi(api.HABITAT, {}, role !== undefined);
  if (data && role === undefined) setRole(data.habitat.role);
  return role;
}

export function ListsProvider({ children }: { children: ReactNode }) {
  const rows = useLiveRows(
    api.CONVERSATIONS,
    api.CONVERSATION_CHANGED,
    { limit: LIMITS.recentConversations },
    conversationKey,
  );
  const outposts = useLiveRows(api.OUTPOSTS, api.OUTPOST_CHANGED, {}, outpostKey);
  const role = useRole();
  const lists = useMemo(
    () => ({ outposts, readOnly: role !== "operator", roleKnown: role !== undefined }),
    [outposts, role],
  );
  const recent = useMemo(() => {
    const conversations = rows
      ?.filter(({ archived, deleted }) => !archived && !deleted)
      .sort((a, b) => (a.activeAt < b.activeAt ? 1 : -1));
    return { conversations, partial: (rows?.length ?? 0) >= LIMITS.recentConversations };
  }, [rows]);
  return (
    <ListsContext value={lists}>
      <RecentContext value={recent}>{children}</RecentContext>
    </ListsContext>
  );
}
