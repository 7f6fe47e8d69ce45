import { useEffect, useEffectEvent } from "react";
import { useLocation } from "wouter";
import { groupByWorkspace } from "../../client/api/workspaces.ts";
import { useLists, useRecent } from "./lists.tsx";
import { isPhone, overlay, phoneColumn } from "./overlays.ts";
import { agentsOpen, contextOpen } from "./preferences.ts";
import type { Store } from "./store.ts";

function toggle(column: "agents" | "context", open: Store<boolean>): void {
  if (isPhone()) phoneColumn.set(phoneColumn.get() === column ? "main" : column);
  else open.set(!open.get());
}
export const toggleAgents = () => toggle("agents", agentsOpen);
export const toggleContext = () => toggle("context", contextOpen);

export function useShortcuts(): void {
  const [path, navigate] = useLocation();
  const { conversations = [] } = useRecent();
  const { readOnly } = useLists();
  const step = (by: number) => {
    const paths = groupByWorkspace(conversations, []).flatMap((group) =>
      group.conversations.map(({ id }) => `/c/${id}`),
    );
    const next = paths[paths.indexOf(path) + by];
    if (next) navigate(next);
  };
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const chord = [
      (event.ctrlKey || event.metaKey) && "mod",
      event.altKey && "alt",
      event.shiftKey && "shift",
      event.key?.toLowerCase(),
    ];
    const action = {
      "mod k": () => overlay.set(overlay.get() === "search" ? null : "search"),
      "mod shift o": () => readOnly || overlay.set("new-agent"),
      "mod b": toggleAgents,
      "mod .": toggleContext,
      "alt arrowdown": () => step(1),
      "alt arrowup": () => step(-1),
    }[chord.filter(Boolean).join(" ")];
    if (!action || event.defaultPrevented) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
