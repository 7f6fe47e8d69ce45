import type { ReactNode } from "react";
import { useLists } from "../app/lists.tsx";
import { useConversation } from "../conversation/context.ts";

/** Opens the Preview, where there is a workspace that this token may read. */
export function FileLink({ path, line, children }: { path: string; line?: number; children?: ReactNode }) {
  const { reveal, live } = useConversation();
  const root = live.snapshot.state.workspace?.root;
  if (useLists().readOnly || !root) return <span>{children ?? path}</span>;
  const inside = path.startsWith(`${root}/`) ? path.slice(root.length + 1) : path.replace(/^\.\//, "");
  return (
    <button type="button" className="file-link" onClick={() => reveal.set({ pane: "preview", path: inside, line })}>
      {children ?? inside}
    </button>
  );
}
