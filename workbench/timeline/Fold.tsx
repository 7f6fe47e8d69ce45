import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

interface FoldProps {
  title: string;
  note?: string;
  startOpen?: boolean;
  /** Called only while it is open. */
  children(): ReactNode;
}

export function Fold({ title, note, startOpen = false, children }: FoldProps) {
  const [open, setOpen] = useState(startOpen);
  return (
    <div className="debug-fold">
      <button type="button" className="option" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight />
        <span>{title}</span> <span className="clip faint">{note}</span>
      </button>
      {open && <div>{children()}</div>}
    </div>
  );
}
