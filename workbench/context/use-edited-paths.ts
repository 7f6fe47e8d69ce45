import { useEffect, useRef, useState } from "react";
import { EVENTS } from "../../client/api/operations.ts";
import type { RecordedEvent } from "../../domain/conversation/events.ts";
import type { Item } from "../../domain/transcript/items.ts";
import { showError, useHabitat } from "../app/habitat.tsx";
import { useConversation, useLive } from "../conversation/context.ts";

const editsOf = (item: Item) => (item.role === "tool" && item.result?.edits) || [];

/** The calls that edited, and the notices after the first of them, among which is each undo and redo. */
function telling(items: readonly Item[]): Item[] {
  const first = items.findIndex((item) => editsOf(item).length > 0);
  if (first < 0) return [];
  return items.slice(first).filter((item) => editsOf(item).length || (item.role === "notice" && item.level === "info"));
}

/** The files with edits in effect, and their folders. It goes by the loaded messages, so it needs no history. */
export function useEditedPaths(): ReadonlySet<string> {
  const habitat = useHabitat();
  const { id: conversationId, live } = useConversation();
  const [paths, setPaths] = useState<ReadonlySet<string>>(new Set());
  const notices = useRef(new Map<number, RecordedEvent | undefined>());
  const revisions = useLive(({ items }) => String(telling(items).map(({ rev }) => rev)));
  // biome-ignore lint/correctness/useExhaustiveDependencies: `revisions` stands for the items
  useEffect(() => {
    let current = true;
    async function eventAt(pos: number) {
      if (!notices.current.has(pos)) {
        const variables = { conversationId, afterPos: pos - 1, limit: 1 };
        notices.current.set(pos, (await habitat.persist(() => habitat.request(EVENTS, variables)))?.events[0]);
      }
      return notices.current.get(pos);
    }
    async function mark() {
      const items = telling(live.snapshot.items);
      const undone = new Map<number, boolean>();
      for (const event of await Promise.all(
        items.flatMap(({ role, pos }) => (role === "notice" ? eventAt(pos) : [])),
      )) {
        if (event?.type !== "EditsReverted" && event?.type !== "EditsRestored") continue;
        for (const pos of event.data.positions) undone.set(pos, event.type === "EditsReverted");
      }
      const files = items
        .filter(({ rev }) => !undone.get(rev))
        .flatMap(editsOf)
        .map((edit) => (edit.kind === "move" ? edit.to : edit.path));
      const withFolders = files.flatMap((path) => path.split("/").map((_, at, all) => all.slice(0, at + 1).join("/")));
      if (current) setPaths(new Set(withFolders));
    }
    mark().catch(showError);
    return () => {
      current = false;
    };
  }, [habitat, live, conversationId, revisions]);
  return paths;
}
