import { useEffect, useEffectEvent, useState, useSyncExternalStore } from "react";
import { Player } from "../../client/api/player.ts";
import type { RecordedEvent } from "../../domain/conversation/events.ts";
import { useConversation } from "../conversation/context.ts";

/** A player whose position is the conversation's moment, for as long as the component is shown. */
export function usePlayer(events: readonly RecordedEvent[]) {
  const { moment } = useConversation();
  const [player] = useState(() => new Player());
  const publish = useEffectEvent(() => {
    const { snapshot } = player.playback;
    if (!snapshot || snapshot === moment.get()?.snapshot) return;
    moment.set({ snapshot, events: events.slice(0, snapshot.state.headPos) });
  });
  useEffect(() => {
    const leave = player.subscribe(publish);
    return () => {
      leave();
      player.stop();
      moment.set(null);
    };
  }, [player, moment]);
  useEffect(() => player.load(events), [player, events]);
  return { player, ...useSyncExternalStore(player.subscribe, () => player.playback) };
}

/** Keys for the page at large: fields, dialogs and the side columns keep their own, and a button keeps Space. */
export function useKeys(actions: Record<string, () => void>): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const { target, key } = event;
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!(target instanceof Element) || (target !== document.body && !target.closest("main"))) return;
    if (document.querySelector("dialog[open]")) return;
    if (key !== "Escape" && target.closest("input:not([type=range]), textarea, select")) return;
    if (key === " " && target.closest("button, summary")) return;
    const action = actions[event.shiftKey ? `Shift+${key}` : key];
    if (!action) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
