import "./context.css";
import { ArrowLeft } from "lucide-react";
import {
  type CSSProperties,
  type KeyboardEvent,
  memo,
  Suspense,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { t } from "../app/i18n.ts";
import { phoneColumn } from "../app/overlays.ts";
import { contextWidth, debugPanel } from "../app/preferences.ts";
import { useStore } from "../app/store.ts";
import { type Reveal, useConversation } from "../conversation/context.ts";
import { ProjectProvider } from "../project/project.tsx";
import { Boundary } from "../ui/Boundary.tsx";
import { IconButton, Loading } from "../ui/controls.tsx";
import { perConversation, useKept } from "./kept.ts";
import { PANES, type PaneName, type PaneProps } from "./panes.ts";
import { Resizer } from "./Resizer.tsx";
import { NeedsWorkspace } from "./workspace.tsx";

interface Tabs {
  chosen: PaneName;
  props: Partial<Record<PaneName, PaneProps>>;
  /** So that opening the column again does not follow an old `reveal` again. */
  followed: Reveal | null;
}

const TABS = perConversation<Tabs>({ chosen: "files", props: {}, followed: null });

function useTabs() {
  const kept = useKept(TABS);
  const asked = useStore(useConversation().reveal);
  useLayoutEffect(() => {
    const { props, followed } = kept.get();
    if (!asked || asked === followed) return;
    const serial = (props[asked.pane]?.serial ?? 0) + 1;
    kept.set({ chosen: asked.pane, props: { ...props, [asked.pane]: { asked, serial } }, followed: asked });
  }, [kept, asked]);
  return { ...useStore(kept), choose: (chosen: PaneName) => kept.set({ ...kept.get(), chosen }) };
}

const Pane = memo(function Pane({ name, ...props }: PaneProps & { name: PaneName }) {
  const { View, needsWorkspace } = PANES[name];
  const view = <View {...props} />;
  return (
    <Boundary>
      <Suspense fallback={<Loading />}>{needsWorkspace ? <NeedsWorkspace>{view}</NeedsWorkspace> : view}</Suspense>
    </Boundary>
  );
});

function TabLabel({ name }: { name: PaneName }) {
  const { label, Signal } = PANES[name];
  return (
    <>
      {label}
      {Signal && <Signal />}
    </>
  );
}

function Column() {
  const id = useId();
  const column = useRef<HTMLElement>(null);
  const { chosen, props, choose } = useTabs();
  const debugging = useStore(debugPanel);
  const names = (Object.keys(PANES) as PaneName[]).filter((name) => name !== "debug" || debugging);
  const shown = names.includes(chosen) ? chosen : "files";
  const [visited, setVisited] = useState([shown]);
  if (!visited.includes(shown)) setVisited([...visited, shown]);
  // The focus would be lost with the pane that it was in, as when Enter opens a file.
  useLayoutEffect(() => {
    if (column.current?.contains(document.activeElement)) document.getElementById(`${id}-${shown}`)?.focus();
  }, [id, shown]);

  function onKeyDown(event: KeyboardEvent): void {
    const at = names.indexOf(shown);
    const wanted = { ArrowLeft: at - 1, ArrowRight: (at + 1) % names.length, Home: 0, End: -1 }[event.key];
    if (wanted === undefined || event.altKey) return;
    event.preventDefault();
    choose(names.at(wanted) ?? shown);
  }

  const style = { "--context-width": `${useStore(contextWidth)}px` } as CSSProperties;
  return (
    <aside ref={column} className="context" aria-label={t("Context", "上下文")} style={style}>
      <Resizer />
      <header className="bar">
        <IconButton
          icon={ArrowLeft}
          className="context-back"
          label={t("Back to the conversation", "返回对话")}
          onClick={() => phoneColumn.set("main")}
        />
        <div className="context-tabs" role="tablist" onKeyDown={onKeyDown}>
          {names.map((name) => (
            <button
              key={name}
              id={`${id}-${name}`}
              type="button"
              role="tab"
              aria-selected={name === shown}
              tabIndex={name === shown ? 0 : -1}
              onClick={() => choose(name)}
            >
              <TabLabel name={name} />
            </button>
          ))}
        </div>
      </header>
      <div className="context-stack">
        {names
          .filter((name) => visited.includes(name))
          .map((name) => (
            <div
              key={name}
              className="context-fill"
              role="tabpanel"
              aria-labelledby={`${id}-${name}`}
              inert={name !== shown}
            >
              <Pane name={name} serial={0} {...props[name]} />
            </div>
          ))}
      </div>
    </aside>
  );
}

export const ContextColumn = () => (
  <ProjectProvider>
    <Column />
  </ProjectProvider>
);
