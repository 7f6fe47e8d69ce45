import { type RefObject, useEffect, useRef, useState } from "react";
import type { Operation } from "../../client/api/connection.ts";
import { GIT_STATUS } from "../../client/api/git.ts";
import { useApi } from "../app/habitat.tsx";
import { useWorkspace } from "../context/workspace.tsx";
import { useConversation } from "../conversation/context.ts";

const POLL_MS = 2000;

/** Asks again when `version` changes, but never while an answer is due: git may be slower than the agent. */
export function useCurrent<Result, Variables extends object>(
  query: Operation<Result, Variables>,
  variables: Variables,
  version: unknown,
  pause = false,
) {
  const loaded = useApi(query, variables, pause);
  const { fetching, refetch } = loaded;
  const asked = useRef(version);
  useEffect(() => {
    if (!pause && (fetching || asked.current === version)) return;
    asked.current = version;
    // The end of a pause asks anyway.
    if (!pause) refetch();
  }, [version, pause, fetching, refetch]);
  return loaded;
}

/** Whether another tab of the column covers the pane that `inside` is in. */
function useCovered(inside: RefObject<HTMLElement | null>): boolean {
  const [covered, setCovered] = useState(false);
  useEffect(() => {
    const pane = inside.current?.closest<HTMLElement>("[role=tabpanel]");
    if (!pane) return;
    const observer = new MutationObserver(() => setCovered(pane.inert));
    observer.observe(pane, { attributeFilter: ["inert"] });
    setCovered(pane.inert);
    return () => observer.disconnect();
  }, [inside]);
  return covered;
}

/** The workspace's status, kept current while its pane shows. `status` is `null` outside a repository. */
export function useGit(inside: RefObject<HTMLElement | null>, wanted: boolean) {
  const { id: conversationId, live } = useConversation();
  const { version, refresh } = useWorkspace();
  const pause = useCovered(inside) || !wanted;
  const { data, error, fetching } = useCurrent(GIT_STATUS, { conversationId }, version, pause);
  const status = data?.gitStatus;
  useEffect(() => {
    window.addEventListener("focus", refresh);
    const stop = live.subscribe((events) => events.some(({ type }) => type.startsWith("GitAction")) && refresh());
    return () => {
      window.removeEventListener("focus", refresh);
      stop();
    };
  }, [live, refresh]);
  // Another conversation's commit in the same workspace ends with no event in this one.
  const running = status?.running;
  useEffect(() => {
    if (!running) return;
    const timer = setInterval(refresh, POLL_MS);
    return () => clearInterval(timer);
  }, [running, refresh]);
  return { status, error, fetching, version, pause, refresh };
}

export type Git = ReturnType<typeof useGit>;
