import "./code.css";
import { memo, startTransition, useMemo, useState } from "react";
import { diffRows } from "../../client/api/diff-rows.ts";
import type { FileEdit } from "../../domain/tools/result.ts";
import { t } from "../app/i18n.ts";
import { CodeLine } from "./CodeLine.tsx";
import { useHighlight } from "./highlight.ts";

const FOLDED_ROWS = 16;
const MORE_ROWS = 300;
const SIGNS = { added: "+", removed: "−", same: "", note: "" };

export const DiffCounts = ({ additions, deletions }: { additions: number; deletions: number }) => (
  <span className="diff-counts">
    {additions > 0 && <span className="added">+{additions}</span>}
    {deletions > 0 && <span className="removed">−{deletions}</span>}
  </span>
);

/** Unified hunks of the file at `path`, of which the `first` rows show at once. */
export function Hunks({ diff, path, first = FOLDED_ROWS }: { diff: string; path: string; first?: number }) {
  const rows = useMemo(() => diffRows(diff), [diff]);
  const [limit, setLimit] = useState(first);
  const shown = rows.length <= limit + 4 ? rows : rows.slice(0, limit);
  // Each side is highlighted as a text of its own, so that a removed quote or comment does not colour what was added.
  const side = (other: string) =>
    shown.map(({ kind, text }) => (kind === other || kind === "note" ? "" : text)).join("\n");
  const [before, after] = [useHighlight(side("added"), path), useHighlight(side("removed"), path)];
  const more = Math.min(rows.length - shown.length, MORE_ROWS);
  return (
    <div className="diff">
      {shown.map((row, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row is its place in the diff
        <div key={index} className={`diff-row ${row.kind}`}>
          <span className="diff-number" data-text={row.before} />
          <span className="diff-number" data-text={row.after} />
          <span className="diff-sign">{SIGNS[row.kind]}</span>
          <code>
            <CodeLine
              text={row.text}
              tokens={row.kind === "note" ? undefined : (row.kind === "removed" ? before : after)[index]}
            />
          </code>
        </div>
      ))}
      {more > 0 && (
        <button type="button" className="diff-more" onClick={() => startTransition(() => setLimit(limit + MORE_ROWS))}>
          {t(`Show ${more} more lines`, `再显示 ${more} 行`)}
        </button>
      )}
    </div>
  );
}

function withoutLines(edit: FileEdit): string {
  if (edit.kind === "move") return t(`Moved to ${edit.to}`, `已移动到 ${edit.to}`);
  if (edit.before === null) return t("Created, with no text to show", "已创建，没有可显示的文本");
  if (edit.after === null) return t("Deleted, with no text to show", "已删除，没有可显示的文本");
  return t("Changed, with no text to show: it may be binary", "已更改，没有可显示的文本：可能是二进制文件");
}

export const Diff = memo(({ edit }: { edit: FileEdit }) =>
  edit.kind === "content" && edit.diff ? (
    <Hunks diff={edit.diff} path={edit.path} />
  ) : (
    <p className="diff-plain">{withoutLines(edit)}</p>
  ),
);
