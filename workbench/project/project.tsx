import { createContext, type ReactNode, use, useEffect, useEffectEvent } from "react";
import { MCP_SERVERS, type McpServer, mayChangeProject, PROJECT, WORLD_OFFER } from "../../client/api/project.ts";
import { useApi } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { useOutpostOnline } from "../context/workspace.tsx";
import { useConversation, useLive } from "../conversation/context.ts";

/** No event tells when a server has started. */
const STARTING_POLL_MS = 700;

function useProjectQueries() {
  const { id: conversationId, live } = useConversation();
  const nowhere = useLive(({ state }) => state.workspace === null);
  const online = useOutpostOnline();
  const { readOnly } = useLists();
  const reachable = Boolean(online) && !readOnly;
  const project = useApi(PROJECT, { conversationId }, nowhere);
  const context = project.data?.projectContext;
  const hasServers = reachable && Boolean(context?.mcpServers.length);
  const offer = useApi(WORLD_OFFER, { conversationId }, nowhere || readOnly);
  const mcp = useApi(MCP_SERVERS, { conversationId }, !hasServers);
  const servers = hasServers ? mcp.data?.mcpServers : undefined;

  function refresh(): void {
    if (nowhere) return;
    project.refetch();
    if (!readOnly) offer.refetch();
    if (hasServers) mcp.refetch();
  }
  const onChange = useEffectEvent(refresh);
  // A server can fail, or change its tools, in the course of a turn.
  useEffect(
    () =>
      live.subscribe(
        (events) => events.some((event) => mayChangeProject(event) || event.type === "TurnEnded") && onChange(),
      ),
    [live],
  );
  const starting = !mcp.fetching && servers?.some(({ state }) => state === "STARTING");
  useEffect(() => {
    if (!starting) return;
    const timer = setTimeout(mcp.refetch, STARTING_POLL_MS);
    return () => clearTimeout(timer);
  }, [starting, mcp.refetch]);

  return {
    /** `undefined` while loading, and `null` before the first sync. */
    context,
    world: project.data?.conversation?.projectWorld,
    error: project.error,
    offer: readOnly ? undefined : offer.data?.worldOffer,
    /** `undefined` unless the outpost has answered. */
    servers,
    serversError: hasServers ? mcp.error : undefined,
    reachable,
    refresh,
  };
}

const Shared = createContext<ReturnType<typeof useProjectQueries> | null>(null);

/** The tab's signal, its pane and the notes share one set of queries. */
export const ProjectProvider = ({ children }: { children: ReactNode }) => (
  <Shared value={useProjectQueries()}>{children}</Shared>
);

export function useProject() {
  const project = use(Shared);
  if (!project) throw new Error("useProject needs a ProjectProvider");
  return project;
}

export const needsAttention = ({ state }: McpServer): boolean => state !== "READY" && state !== "STARTING";

export function ProjectSignal() {
  const { context, offer, servers } = useProject();
  const broken = context?.problems.length || context?.identity.problem;
  if (!broken && offer?.kind !== "JOIN" && !servers?.some(needsAttention)) return null;
  return <span className="context-dot context-signal" role="img" aria-label={t("needs attention", "需要处理")} />;
}
