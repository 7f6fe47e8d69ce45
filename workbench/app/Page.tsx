import { PanelLeft } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { IconButton } from "../ui/controls.tsx";
import { t } from "./i18n.ts";
import { MOD } from "./overlays.ts";
import { toggleAgents } from "./shortcuts.ts";

/** The middle column. `bar` is its heading and tools; by default, the title. */
export function Page({ title, bar, children }: { title: string; bar?: ReactNode; children: ReactNode }) {
  useEffect(() => {
    document.title = title ? `${title} · Anima` : "Anima";
  }, [title]);
  return (
    <main className="page">
      <header className="bar">
        <IconButton icon={PanelLeft} label={`${t("Agents", "Agent 列表")} (${MOD}B)`} onClick={toggleAgents} />
        {bar ?? (title && <h1 className="clip">{title}</h1>)}
      </header>
      {children}
    </main>
  );
}
