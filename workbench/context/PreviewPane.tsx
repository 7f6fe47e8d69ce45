import "../code/code.css";
import { ArrowUpToLine, Binary, File, FileLock, FileText, FileX, RefreshCw } from "lucide-react";
import { useMemo } from "react";
import { Declined } from "../../client/api/browse.ts";
import { clip } from "../../domain/text.ts";
import { language, t } from "../app/i18n.ts";
import { CodeLine } from "../code/CodeLine.tsx";
import { useHighlight } from "../code/highlight.ts";
import { type Reveal, useConversation } from "../conversation/context.ts";
import { CopyButton } from "../ui/CopyButton.tsx";
import { Empty, Failed, IconButton, Loading } from "../ui/controls.tsx";
import { PathLabel } from "./PathLabel.tsx";
import { type FilePage, LINE_HEIGHT, useFile } from "./use-file.ts";
import { NeedsOutpost, useWorkspace } from "./workspace.tsx";

/** Each block is highlighted on its own, so that a far line need not wait for all those before it. */
const BLOCK_LINES = 1000;
const LINE_LENGTH = 2000;

interface BlockProps {
  page: FilePage;
  /** Its first line. */
  start: number;
  /** The lines in view. */
  first: number;
  last: number;
  marked: number | undefined;
}

function Block({ page, start, first, last, marked }: BlockProps) {
  const { lines, code } = useMemo(() => {
    const lines = page.lines
      .slice(start - page.firstLine, start - page.firstLine + BLOCK_LINES)
      .map((text) => (text.length > LINE_LENGTH ? `${clip(text, LINE_LENGTH)}…` : text));
    return { lines, code: lines.join("\n") };
  }, [page, start]);
  const tokens = useHighlight(code, page.path);
  const from = Math.max(first, start);
  return lines.slice(from - start, last - start + 1).map((text, index) => {
    const number = from + index;
    return (
      <div
        key={number}
        className="context-line"
        style={{ top: (number - first) * LINE_HEIGHT }}
        aria-current={number === marked ? "location" : undefined}
      >
        <span className="context-number" data-line={number} />
        <code>
          <CodeLine text={text} tokens={tokens[number - start]} />
        </code>
      </div>
    );
  });
}

const blocksIn = (pages: FilePage[], first: number, last: number) =>
  pages
    .flatMap((page) =>
      Array.from({ length: Math.ceil(page.lines.length / BLOCK_LINES) }, (_, index) => ({
        page,
        start: page.firstLine + index * BLOCK_LINES,
      })),
    )
    .filter(({ start }) => start <= last && start + BLOCK_LINES > first)
    .sort((a, b) => a.start - b.start);

function sizeOf(bytes: number): string {
  const [unit, size] = bytes < 1e6 ? ["kilobyte", 1e3] : ["megabyte", 1e6];
  if (bytes < 1e3) return `${bytes} B`;
  return (bytes / size).toLocaleString(language, { style: "unit", unit, maximumFractionDigits: 1 });
}

function Unreadable({ error, retry }: { error: unknown; retry(): void }) {
  if (!(error instanceof Declined)) return <Failed error={error} retry={retry} />;
  return error.message.includes(" does not exist.") ? (
    <Empty icon={FileX} title={t("This file does not exist", "此文件不存在")}>
      {t("It may have been moved or deleted.", "它可能已被移动或删除。")}
    </Empty>
  ) : (
    <Empty icon={FileLock} title={t("This file cannot be shown", "无法显示此文件")}>
      {/^Read .*, which /s.test(error.message)
        ? t(
            "It may hold secrets. Only a conversation in auto mode can show it.",
            "它可能包含机密，只有自动模式的对话才能显示。",
          )
        : error.message}
    </Empty>
  );
}

function FileView({ path, line }: { path: string; line?: number }) {
  const { reveal } = useConversation();
  const workspace = useWorkspace();
  const { pages, count, error, view, first, last, skipped } = useFile(workspace, path, line);
  const latest = pages.at(-1);
  function instead() {
    if (error) return <Unreadable error={error} retry={workspace.refresh} />;
    if (!latest) return <Loading />;
    if (latest.binary) return <Empty icon={Binary} title={t("This is a binary file", "这是二进制文件")} />;
    return count === 0 && <Empty icon={File} title={t("This file is empty", "此文件为空")} />;
  }
  const cover = instead();
  return (
    <>
      <div className="context-head">
        <PathLabel path={path} />
        {latest && <span className="context-tag">{sizeOf(latest.bytes)}</span>}
        {skipped > 0 && (
          <IconButton
            icon={ArrowUpToLine}
            label={t("Go to the first line", "跳到第一行")}
            onClick={() => reveal.set({ pane: "preview", path })}
          />
        )}
        <CopyButton text={path} />
        <IconButton icon={RefreshCw} label={t("Refresh", "刷新")} onClick={workspace.refresh} />
      </div>
      <div className="context-stack">
        <section
          ref={view.ref}
          className="context-scroll context-code"
          aria-label={path}
          inert={Boolean(cover)}
          // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
          tabIndex={0}
        >
          <div style={view.style}>
            <div className="context-lines" style={{ ["--digits" as string]: String(last).length }}>
              {blocksIn(pages, first, last).map(({ page, start }) => (
                <Block key={start} page={page} start={start} first={first} last={last} marked={line} />
              ))}
            </div>
          </div>
        </section>
        {cover && <div className="context-fill">{cover}</div>}
      </div>
    </>
  );
}

export function PreviewPane({ asked, serial }: { asked?: Reveal; serial: number }) {
  return (
    <NeedsOutpost>
      {asked?.pane === "preview" ? (
        <FileView key={serial} path={asked.path} line={asked.line || undefined} />
      ) : (
        <Empty icon={FileText} title={t("No file is open", "没有打开的文件")}>
          {t("Choose one in Files, or follow a link in the conversation.", "在“文件”中选择，或点击对话中的链接。")}
        </Empty>
      )}
    </NeedsOutpost>
  );
}
