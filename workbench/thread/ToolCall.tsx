import { ChevronRight, FileInput, FileMinus, FilePen, FilePlus, PanelRight } from "lucide-react";
import { plainText } from "../../domain/text.ts";
import type { FileEdit } from "../../domain/tools/result.ts";
import type { ToolItem } from "../../domain/transcript/items.ts";
import { callSubject } from "../../domain/transcript/plain-text.ts";
import { visibleText } from "../../domain/visible-text.ts";
import { t } from "../app/i18n.ts";
import { Diff, DiffCounts } from "../code/Diff.tsx";
import { FileLink } from "../code/FileLink.tsx";
import { Markdown } from "../code/Markdown.tsx";
import { useConversation } from "../conversation/context.ts";
import { IconButton, Spinner } from "../ui/controls.tsx";
import { Approval } from "./Approval.tsx";
import { useFold } from "./Fold.tsx";
import { Hits, Output } from "./Output.tsx";
import { Question } from "./Question.tsx";
import { lookOf } from "./tools.ts";

const LIVE_TAIL = 6000;
/** The card's heading says this. */
const EXIT_LINE = /\[exit code -?\d+\]\s*$/;

export function Outcome({ item: { result, resolution, subagentId } }: { item: ToolItem }) {
  if (!result) return null;
  const mark = (text: string, tone = "bad") => <span className={`thread-outcome ${tone}`}>{text}</span>;
  // A subagent goes on after one of its calls is denied.
  if (resolution?.decision === "deny" && !subagentId) return mark(t("Denied", "已拒绝"), "warn");
  if (result.interrupted) return mark(t("Interrupted", "已中断"), "warn");
  if (result.exitCode === undefined) return result.ok ? null : mark(t("Failed", "失败"));
  return mark(t(`exit ${result.exitCode}`, `退出码 ${result.exitCode}`), result.exitCode ? "bad" : "");
}

export const Toggle = ({ open, toggle }: { open: boolean; toggle(): void }) => (
  <button
    type="button"
    className="thread-toggle"
    aria-label={t("Details", "详情")}
    aria-expanded={open}
    onClick={toggle}
  >
    <ChevronRight className="thread-chevron" />
  </button>
);

function lookOfEdit(edit: FileEdit) {
  if (edit.kind === "move") return { Icon: FileInput, verb: t("Moved", "已移动") };
  if (edit.before === null) return { Icon: FilePlus, verb: t("Created", "已创建") };
  return edit.after === null
    ? { Icon: FileMinus, verb: t("Deleted", "已删除") }
    : { Icon: FilePen, verb: t("Edited", "已编辑") };
}

function EditCard({ id, edit }: { id: string; edit: FileEdit }) {
  const deleted = edit.kind === "content" && edit.after === null;
  const [open, toggle] = useFold(id, !deleted);
  const { Icon, verb } = lookOfEdit(edit);
  return (
    <div className="thread-card">
      <div className="thread-line">
        <Icon />
        {verb}
        <span className="thread-subject clip">
          {deleted ? edit.path : <FileLink path={edit.kind === "move" ? edit.to : edit.path} />}
        </span>
        {edit.kind === "content" && <DiffCounts {...edit} />}
        <Toggle open={open} toggle={toggle} />
      </div>
      {open &&
        (edit.kind === "move" ? <p className="diff-plain">{`${edit.path} → ${edit.to}`}</p> : <Diff edit={edit} />)}
    </div>
  );
}

function CommandCard({ item }: { item: ToolItem }) {
  const { reveal } = useConversation();
  const { icon: Icon } = lookOf(item.name);
  const [open, toggle] = useFold(`${item.pos}`, true);
  const command = visibleText(callSubject(item.args));
  const output = plainText((item.result?.output ?? item.live).slice(-LIVE_TAIL))
    .replace(EXIT_LINE, "")
    .trimEnd();
  return (
    <div className="thread-card">
      <div className="thread-line">
        {item.result ? <Icon /> : <Spinner />}
        <code className={`thread-subject ${open ? "thread-command" : "clip"}`}>{command}</code>
        <Toggle open={open} toggle={toggle} />
        <span className="grow" />
        <Outcome item={item} />
        <IconButton
          icon={PanelRight}
          label={t("Show in Terminals", "在终端中查看")}
          onClick={() => reveal.set({ pane: "terminals", callId: item.callId })}
        />
      </div>
      {open && output && <Output tail>{output}</Output>}
    </div>
  );
}

function QuietLine({ item }: { item: ToolItem }) {
  const { icon: Icon, verb, kind, prose } = lookOf(item.name);
  const [open, toggle] = useFold(`${item.pos}`, kind === "question");
  const subject = callSubject(item.args);
  const args = (item.args ?? {}) as Record<string, unknown>;
  const { offset } = args;
  const written = prose && args[prose];
  const output = open ? plainText(item.result?.output ?? item.live.slice(-LIVE_TAIL)) : "";
  return (
    <div>
      <div className="thread-line">
        {item.result ? <Icon /> : <Spinner />}
        {verb}
        <span className="thread-subject clip" title={subject}>
          {kind === "file" ? (
            <FileLink path={subject} line={typeof offset === "number" ? offset : undefined} />
          ) : (
            subject
          )}
        </span>
        <Outcome item={item} />
        <Toggle open={open} toggle={toggle} />
      </div>
      {open && (
        <div className="thread-folded">
          {kind === "generic" && <Output>{JSON.stringify(item.args, null, 2)}</Output>}
          {typeof written === "string" && <Markdown text={written} />}
          {output && (kind === "hits" && item.result?.ok ? <Hits output={output} /> : <Output>{output}</Output>)}
        </div>
      )}
    </div>
  );
}

const SHOWN_EDITS = 5;

export function ToolCall({ item }: { item: ToolItem }) {
  const { reveal } = useConversation();
  if (item.state === "approval" && item.approval) return <Approval item={item} approval={item.approval} />;
  if (item.state === "question" && item.question) return <Question callId={item.callId} {...item.question} />;
  const { kind } = lookOf(item.name);
  const edits = item.result?.edits ?? [];
  const more = edits.length - SHOWN_EDITS;
  const editsSayAll = edits.length > 0 && item.result?.ok && kind !== "generic" && item.name !== "lsp_rename";
  const diagnostics = item.result?.diagnostics;
  return (
    <>
      {kind === "command" ? <CommandCard item={item} /> : !editsSayAll && <QuietLine item={item} />}
      {edits.slice(0, SHOWN_EDITS).map((edit) => (
        <EditCard key={`${edit.kind} ${edit.path}`} id={`${item.pos} ${edit.path}`} edit={edit} />
      ))}
      {more > 0 && (
        <button type="button" className="thread-line" onClick={() => reveal.set({ pane: "changes" })}>
          {t(`${more} more in Changes`, `另有 ${more} 项，见“变更”`)}
        </button>
      )}
      {diagnostics && (
        <section className="thread-folded thread-problems" aria-label={t("Language server", "语言服务器")}>
          <Hits output={plainText(diagnostics)} />
        </section>
      )}
    </>
  );
}
