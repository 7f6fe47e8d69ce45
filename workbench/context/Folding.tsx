import { ChevronDown, ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { t } from "../app/i18n.ts";
import { Button } from "../ui/controls.tsx";

interface FoldingProps {
  summary: ReactNode;
  /** Beside the summary, outside its button. */
  actions?: ReactNode;
  /** Until the user opens or closes it. */
  suggested: boolean;
  /** Each new object opens it and brings it into view. */
  asked?: object;
  children: ReactNode;
}

/** A section whose content is rendered only while it is open. */
export function Folding({ summary, actions, suggested, asked, children }: FoldingProps) {
  const ref = useRef<HTMLDivElement>(null);
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? (suggested || asked !== undefined);
  useEffect(() => {
    if (!asked) return;
    setChosen(true);
    ref.current?.scrollIntoView({ block: "start" });
  }, [asked]);
  return (
    <div ref={ref} className="context-folding">
      <div className="context-summary">
        <button type="button" className="option grow" aria-expanded={open} onClick={() => setChosen(!open)}>
          {open ? <ChevronDown /> : <ChevronRight />}
          {summary}
        </button>
        {actions}
      </div>
      {open && children}
    </div>
  );
}

const BATCH = 40;

/** The start of a list, with more on request. It begins near `wanted`, if that is far down. */
export function Batched<T>({ all, wanted, children }: { all: T[]; wanted: number; children(item: T): ReactNode }) {
  const [more, setMore] = useState({ wanted, before: 0, after: 0 });
  const { before, after } = more.wanted === wanted ? more : { before: 0, after: 0 };
  const start = wanted < BATCH ? 0 : wanted;
  const [from, to] = [Math.max(0, start - before), start + BATCH + after];
  return (
    <>
      {from > 0 && (
        <Button look="quiet" onClick={() => setMore({ wanted, before: before + BATCH, after })}>
          {t(`Show newer (${from})`, `显示较新的（${from}）`)}
        </Button>
      )}
      {all.slice(from, to).map(children)}
      {to < all.length && (
        <Button look="quiet" onClick={() => setMore({ wanted, before, after: after + BATCH })}>
          {t(`Show more (${all.length - to})`, `显示更多（${all.length - to}）`)}
        </Button>
      )}
    </>
  );
}
