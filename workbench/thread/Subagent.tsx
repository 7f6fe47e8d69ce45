import { Bot, SquareArrowOutUpRight } from "lucide-react";
import { memo, useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import { LiveConversation } from "../../client/api/live-conversation.ts";
import type { Item, ToolItem } from "../../domain/transcript/items.ts";
import { useHabitat } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useStore } from "../app/store.ts";
import { Markdown } from "../code/Markdown.tsx";
import { ConversationContext, type OpenConversation, useConversation, useLive } from "../conversation/context.ts";
import { Loading, Problem, Spinner } from "../ui/controls.tsx";
import { Approval } from "./Approval.tsx";
import { FoldsContext, useFold } from "./Fold.tsx";
import { Answer, Notice } from "./Messages.tsx";
import { Outcome, Toggle, ToolCall } from "./ToolCall.tsx";

/** The card is not windowed, so the rest is left to the subagent's own page. */
const SHOWN_ITEMS = 30;

const Step = memo(({ item }: { item: Item }) => {
  if (item.role === "user") return <p className="thread-quote thread-listed">{item.text}</p>;
  if (item.role === "notice") return <Notice item={item} />;
  if (item.role !== "tool") return <Answer item={item} />;
  // The parent's call asks for the approval.
  return item.state !== "approval" && <ToolCall item={item} />;
});

function Steps({ result }: Pick<ToolItem, "result">) {
  const { id, moment } = useConversation();
  const { loaded, error, items, hasMoreBefore } = useLive((snapshot) => snapshot);
  const until = useStore(moment)?.events.at(-1)?.at;
  // An imported conversation has the report, but not the subagent.
  if (error) return result ? <Markdown text={result.output} /> : <Problem error={error} />;
  if (!loaded) return <Loading />;
  const begun = until ? items.filter(({ at }) => at <= until) : items;
  return (
    <div>
      {(hasMoreBefore || begun.length > SHOWN_ITEMS) && (
        <Link href={`/c/${id}`} className="thread-line">
          {t("Earlier steps", "更早的步骤")}
        </Link>
      )}
      {begun.slice(-SHOWN_ITEMS).map((item) => (
        <Step key={item.pos} item={item} />
      ))}
    </div>
  );
}

/** Follows the subagent for as long as it is rendered. */
function Transcript({ id, result }: { id: string } & Pick<ToolItem, "result">) {
  const habitat = useHabitat();
  const parent = useConversation();
  const [, navigate] = useLocation();
  const [folds] = useState(() => new Map<string, boolean>());
  const [child] = useState(
    (): OpenConversation => ({
      ...parent,
      id,
      live: new LiveConversation(habitat, id),
      // The two share their files, but not their commands and changes.
      reveal: {
        ...parent.reveal,
        set: (asked) => (asked?.pane === "preview" ? parent.reveal.set(asked) : navigate(`/c/${id}`)),
      },
    }),
  );
  useEffect(() => {
    const left = new AbortController();
    void child.live.follow(left.signal);
    return () => left.abort();
  }, [child]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <div className="thread-nested" tabIndex={0}>
      <ConversationContext value={child}>
        <FoldsContext value={folds}>
          <Steps result={result} />
        </FoldsContext>
      </ConversationContext>
    </div>
  );
}

export function Subagent({ item, id }: { item: ToolItem; id: string }) {
  const { agent, goal } = item.args as { agent: string; goal: string };
  const [open, toggle] = useFold(`${item.pos}`, !item.result);
  const label = t("Open the subagent's conversation", "打开子 Agent 的对话");
  return (
    <>
      <section className="thread-card" aria-label={t(`Subagent ${agent}`, `子 Agent ${agent}`)}>
        <div className="thread-line">
          {item.result ? <Bot /> : <Spinner />}
          <span className="thread-subject clip thread-agent">{agent}</span>
          <span className="clip">{goal}</span>
          <Toggle open={open} toggle={toggle} />
          <span className="grow" />
          <Outcome item={item} />
          <Link href={`/c/${id}`} className="icon-button" aria-label={label} title={label}>
            <SquareArrowOutUpRight />
          </Link>
        </div>
        {open && <Transcript id={id} result={item.result} />}
      </section>
      {item.state === "approval" && item.approval && <Approval item={item} approval={item.approval} />}
    </>
  );
}
