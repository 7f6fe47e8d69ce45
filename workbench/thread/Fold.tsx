import { ChevronRight } from "lucide-react";
import { createContext, type ReactNode, use, useState } from "react";

/** What the user opened or closed, by item. It outlives a row that scrolls out of the window. */
export const FoldsContext = createContext(new Map<string, boolean>());

export function useFold(key: string, byDefault = false): [boolean, () => void] {
  const folds = use(FoldsContext);
  const [chosen, setChosen] = useState(folds.get(key));
  const open = chosen ?? byDefault;
  const toggle = () => {
    folds.set(key, !open);
    setChosen(!open);
  };
  return [open, toggle];
}

/** A quiet line that expands. What is folded away is not rendered. */
export function Fold({ id, label, children }: { id: string; label: ReactNode; children: ReactNode }) {
  const [open, toggle] = useFold(id);
  return (
    <div>
      <button type="button" className="thread-line" aria-expanded={open} onClick={toggle}>
        {label}
        <ChevronRight className="thread-chevron" />
      </button>
      {open && <div className="thread-folded">{children}</div>}
    </div>
  );
}
