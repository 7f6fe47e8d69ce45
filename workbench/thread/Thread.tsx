import "./thread.css";
import { ArrowDown, RotateCw } from "lucide-react";
import { memo, useEffect, useState } from "react";
import { Virtualizer } from "virtua";
import type { Item, UserItem } from "../../domain/transcript/items.ts";
import { t } from "../app/i18n.ts";
import { useStore } from "../app/store.ts";
import { useConversation, useShown } from "../conversation/context.ts";
import { Boundary } from "../ui/Boundary.tsx";
import { Button } from "../ui/controls.tsx";
import { useAction } from "../ui/use-action.ts";
import { Activity } from "./Activity.tsx";
import { FoldsContext } from "./Fold.tsx";
import { Answer, Notice, UserMessage } from "./Messages.tsx";
import { Rewind } from "./Rewind.tsx";
import { Subagent } from "./Subagent.tsx";
import { ToolCall } from "./ToolCall.tsx";
import { useFollow } from "./use-follow.ts";

const TOP_MARGIN = 8;
/** The next page is fetched this many pixels before it is needed. */
const LOAD_AHEAD = 800;

const Row = memo(({ item, onEdit }: { item: Item; onEdit(item: UserItem): void }) => (
  <div className="thread-row" data-pos={item.pos}>
    <Boundary>
      {item.role === "user" && <UserMessage item={item} onEdit={onEdit} />}
      {(item.role === "assistant" || item.role === "abandoned") && <Answer item={item} />}
      {item.role === "tool" &&
        (item.subagentId ? <Subagent item={item} id={item.subagentId} /> : <ToolCall item={item} />)}
      {item.role === "notice" && <Notice item={item} />}
    </Boundary>
  </div>
));

const waitsForUser = (item: Item) => item.role === "tool" && (item.state === "approval" || item.state === "question");

/** Whether `items` came from the ones before by gaining or losing a start, so that positions count from the end. */
function useShifted(items: readonly Item[]): boolean {
  const [seen, setSeen] = useState({ items, shifted: false });
  if (seen.items === items) return seen.shifted;
  const shifted = items[0]?.pos !== seen.items[0]?.pos && items.at(-1)?.pos === seen.items.at(-1)?.pos;
  setSeen({ items, shifted });
  return shifted;
}

export function Thread() {
  const { live, moment } = useConversation();
  const past = useStore(moment) !== null;
  const items = useShown((snapshot) => snapshot.items);
  const hasMore = useShown((snapshot) => snapshot.hasMoreBefore) && !past;
  const [folds] = useState(() => new Map<string, boolean>());
  const [editing, setEditing] = useState<UserItem>();
  const shifted = useShifted(items);
  const { ref, following, follow, pin, onScroll } = useFollow();
  const older = useAction(live.loadOlder);
  const waiting = items.flatMap((item, index) => (waitsForUser(item) ? index : []));

  function loadIfNearTop() {
    const box = ref.current;
    if (!box || !hasMore || older.busy || older.error) return;
    if ((following ? box.scrollHeight - box.clientHeight : box.scrollTop) < LOAD_AHEAD) void older.run();
  }
  useEffect(() => {
    // By the next frame the rows have been measured.
    const frame = requestAnimationFrame(loadIfNearTop);
    return () => cancelAnimationFrame(frame);
  });
  useEffect(() => {
    if (following && !past) live.trim();
  });
  useEffect(() => moment.subscribe(follow), [moment, follow]);

  return (
    <div className="thread">
      <section
        ref={ref}
        className="thread-scroll"
        aria-label={t("Transcript", "对话记录")}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        tabIndex={0}
        onScroll={onScroll}
      >
        <div style={{ height: TOP_MARGIN }} />
        <FoldsContext value={folds}>
          <Virtualizer
            data={items}
            shift={shifted}
            itemSize={80}
            startMargin={TOP_MARGIN}
            keepMounted={waiting}
            onScroll={loadIfNearTop}
            onResize={pin}
          >
            {(item) => <Row key={item.pos} item={item} onEdit={setEditing} />}
          </Virtualizer>
        </FoldsContext>
        <Activity />
      </section>
      {older.error !== undefined && (
        <Button className="thread-float top" icon={RotateCw} onClick={() => older.run()}>
          {t("Earlier messages did not load. Try again", "未能加载更早的消息，点击重试")}
        </Button>
      )}
      {!following && (
        <Button className="thread-float bottom" icon={ArrowDown} onClick={follow}>
          {waiting.length > 0 ? t("Waiting for you", "等待你的回应") : t("Jump to latest", "跳到最新")}
        </Button>
      )}
      {editing && !past && <Rewind item={editing} onClose={() => setEditing(undefined)} />}
    </div>
  );
}
