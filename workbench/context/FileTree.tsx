import { ChevronDown, ChevronRight, File, FileSymlink, FolderOpen } from "lucide-react";
import { type KeyboardEvent, useEffect, useId, useMemo, useRef, useState } from "react";
import { type TreeRow, treeRows } from "../../client/api/browse.ts";
import { messageOf } from "../../domain/errors.ts";
import type { FileListData } from "../../domain/tools/data.ts";
import { t } from "../app/i18n.ts";
import { useStore } from "../app/store.ts";
import { useConversation } from "../conversation/context.ts";
import { Empty, Failed, Loading, Spinner } from "../ui/controls.tsx";
import { perConversation, useKept } from "./kept.ts";
import { nameOf } from "./PathLabel.tsx";
import { useEditedPaths } from "./use-edited-paths.ts";
import { useWindow } from "./use-window.ts";
import type { Workspace } from "./workspace.tsx";

type Listing = FileListData & { error?: unknown };

const ROW = 26;
const EXPANDED = perConversation<ReadonlySet<string>>(new Set());

/** Lists each folder that shows, once for each version. The old listing stays until the new one is here. */
function useTree({ browser, version }: Workspace, expanded: ReadonlySet<string>) {
  const [listings, setListings] = useState<ReadonlyMap<string, Listing>>(new Map());
  const asked = useRef(new Map<string, number>());
  const rows = useMemo(() => treeRows((folder) => listings.get(folder)?.entries ?? [], expanded), [listings, expanded]);
  useEffect(() => {
    const open = rows.filter(({ kind, path }) => kind === "directory" && expanded.has(path));
    for (const folder of [".", ...open.map(({ path }) => path)]) {
      if (asked.current.get(folder) === version) continue;
      asked.current.set(folder, version);
      void browser
        .list(folder)
        .catch((error): Listing => ({ entries: [], truncated: false, error }))
        .then((listing) => {
          if (asked.current.get(folder) === version) setListings((held) => new Map(held).set(folder, listing));
        });
    }
  }, [browser, version, rows, expanded]);
  return { rows, listings };
}

function noteOn({ entries, truncated, error }: Listing): string {
  if (error) return messageOf(error);
  if (truncated) return t(`only the first ${entries.length} entries`, `仅显示前 ${entries.length} 项`);
  return entries.length === 0 ? t("empty", "空") : "";
}

function RowIcon({ kind, open, loading }: { kind: TreeRow["kind"]; open: boolean; loading: boolean }) {
  if (kind !== "directory") return kind === "symlink" ? <FileSymlink /> : <File />;
  if (!open) return <ChevronRight />;
  return loading ? <Spinner /> : <ChevronDown />;
}

function Rows({ rows, listings }: ReturnType<typeof useTree>) {
  const { reveal } = useConversation();
  const kept = useKept(EXPANDED);
  const expanded = useStore(kept);
  const edited = useEditedPaths();
  const id = useId();
  const view = useWindow(rows.length, ROW);
  const [activePath, setActivePath] = useState<string>();
  const active = useMemo(() => rows.findIndex(({ path }) => path === activePath), [rows, activePath]);

  function activate({ path, kind }: TreeRow): void {
    setActivePath(path);
    if (kind !== "directory") reveal.set({ pane: "preview", path });
    else kept.set(new Set(expanded.has(path) ? [...expanded].filter((other) => other !== path) : [...expanded, path]));
  }
  function go(wanted: number): void {
    const index = Math.max(0, Math.min(rows.length - 1, wanted));
    setActivePath(rows[index]?.path);
    view.bringIntoView(index);
  }
  function onKeyDown(event: KeyboardEvent): void {
    const row = rows[active];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const open = row?.kind === "directory" && expanded.has(row.path);
    const parent = () => rows.findLastIndex(({ depth }, at) => at < active && depth < (row?.depth ?? 0));
    const action = {
      ArrowDown: () => go(active + 1),
      ArrowUp: () => go(active - 1),
      PageDown: () => go(active + view.visible),
      PageUp: () => go(active - view.visible),
      Home: () => go(0),
      End: () => go(rows.length),
      ArrowRight: () => (open ? go(active + 1) : row?.kind === "directory" && activate(row)),
      ArrowLeft: () => (open ? activate(row) : row?.depth && go(parent())),
      Enter: () => row && activate(row),
      " ": () => row && activate(row),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  return (
    <div
      ref={view.ref}
      className="context-scroll context-tree"
      role="tree"
      tabIndex={0}
      aria-label={t("Files", "文件")}
      aria-activedescendant={active >= view.from && active < view.to ? `${id}-${active}` : undefined}
      onKeyDown={onKeyDown}
      onFocus={() => active < 0 && setActivePath(rows[0]?.path)}
    >
      <div style={view.style}>
        {rows.slice(view.from, view.to).map((row, offset) => {
          const { path, kind, depth } = row;
          const open = kind === "directory" && expanded.has(path);
          const listing = listings.get(path);
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree holds the focus
            <div
              key={path}
              id={`${id}-${view.from + offset}`}
              role="treeitem"
              className={`option ${row.ignored ? "context-ignored" : ""}`}
              style={{ height: ROW, paddingLeft: 8 + depth * 14 }}
              title={row.ignored ? `${path} (${t("ignored", "已忽略")})` : path}
              aria-level={depth + 1}
              aria-posinset={row.place}
              aria-setsize={row.siblings}
              aria-expanded={kind === "directory" ? open : undefined}
              aria-selected={path === activePath}
              onClick={() => activate(row)}
            >
              <RowIcon kind={kind} open={open} loading={!listing} />
              <span className="clip">{nameOf(path)}</span>
              <span className="clip grow faint">{open && listing && noteOn(listing)}</span>
              {edited.has(path) && (
                <span className="context-dot" role="img" aria-label={t("changed by the agent", "Agent 已修改")} />
              )}
            </div>
          );
        })}
      </div>
    </div>
  );
}

export function FileTree({ workspace }: { workspace: Workspace }) {
  const tree = useTree(workspace, useStore(useKept(EXPANDED)));
  const root = tree.listings.get(".");
  if (!root) return <Loading />;
  if (root.error) return <Failed error={root.error} retry={workspace.refresh} />;
  if (tree.rows.length === 0) return <Empty icon={FolderOpen} title={t("This folder is empty", "此文件夹为空")} />;
  return (
    <>
      <Rows {...tree} />
      {root.truncated && <p className="context-note">{noteOn(root)}</p>}
    </>
  );
}
