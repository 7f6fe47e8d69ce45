import { Square, SquareCheck } from "lucide-react";
import { type KeyboardEvent, useId } from "react";
import type { GitChange, GitFile } from "../../domain/git/types.ts";
import { t } from "../app/i18n.ts";
import { useStore } from "../app/store.ts";
import { PathLabel } from "../context/PathLabel.tsx";
import { useWindow } from "../context/use-window.ts";
import { useReview } from "./review.ts";

const ROW = 26;
const CHANGES: Record<GitChange, [label: string, tone: string]> = {
  added: [t("added", "新增"), "good"],
  untracked: [t("new", "未跟踪"), "good"],
  modified: [t("modified", "已修改"), ""],
  renamed: [t("renamed", "已重命名"), ""],
  deleted: [t("deleted", "已删除"), "bad"],
  conflicted: [t("conflict", "冲突"), "bad"],
};

function Tags({ file: { staged, unstaged, secret } }: { file: GitFile }) {
  const [label, tone] = CHANGES[unstaged === "deleted" ? unstaged : (staged ?? unstaged ?? "modified")];
  return (
    <>
      {secret && <span className="context-tag warn">{t("secret?", "可能含机密")}</span>}
      {staged && (
        <span className="context-tag">{unstaged ? t("partly staged", "部分暂存") : t("staged", "已暂存")} ·</span>
      )}
      <span className={`context-tag ${tone}`}>{label}</span>
    </>
  );
}

/** Arrows choose the file whose diff shows, and Space picks it. */
export function FileList({ files, active }: { files: GitFile[]; active: number }) {
  const review = useReview();
  const picked = useStore(review.picked);
  const id = useId();
  const view = useWindow(files.length, ROW, active);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const wanted = {
      ArrowDown: active + 1,
      ArrowUp: active - 1,
      PageDown: active + view.visible,
      PageUp: active - view.visible,
      Home: 0,
      End: files.length,
      " ": active,
    }[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(files.length - 1, wanted));
    const path = files[index]?.path;
    review.active.set(path);
    view.bringIntoView(index);
    if (path && event.key === " ") review.toggle(path);
  }

  return (
    <div
      ref={view.ref}
      className="context-tree git-files"
      role="listbox"
      tabIndex={0}
      aria-label={t("Changed files. Space picks one", "已更改的文件，按空格键勾选")}
      aria-activedescendant={active >= view.from && active < view.to ? `${id}-${active}` : undefined}
      onKeyDown={onKeyDown}
    >
      <div style={view.style}>
        {files.slice(view.from, view.to).map((file, offset) => {
          const index = view.from + offset;
          const { path } = file;
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list holds the focus
            <div
              key={path}
              id={`${id}-${index}`}
              role="option"
              className="option"
              style={{ height: ROW }}
              aria-posinset={index + 1}
              aria-setsize={files.length}
              aria-selected={index === active}
              aria-checked={picked.has(path)}
              onClick={() => review.active.set(path)}
            >
              <span className="git-pick" aria-hidden onClick={() => review.toggle(path)}>
                {picked.has(path) ? <SquareCheck /> : <Square />}
              </span>
              <PathLabel path={path.replace(/\/$/, "")} />
              <Tags file={file} />
            </div>
          );
        })}
      </div>
    </div>
  );
}
