import { Eye, FilePen, Globe, SquareTerminal, Wrench } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { AuditEntry } from "../../client/api/inspection.ts";
import { baseName } from "../../client/api/workspaces.ts";
import { clip } from "../../domain/text.ts";
import { visibleText } from "../../domain/visible-text.ts";
import { titleOf } from "../agents/Group.tsx";
import { language, t } from "../app/i18n.ts";

export const KINDS = {
  COMMAND: { icon: SquareTerminal, name: t("Command", "命令") },
  FILE: { icon: FilePen, name: t("File change", "文件改动") },
  FETCH: { icon: Globe, name: t("Fetch", "网页获取") },
  READ: { icon: Eye, name: t("Read", "读取") },
  TOOL: { icon: Wrench, name: t("Other tool", "其他工具") },
};

const OUTCOMES = {
  PENDING: t("Waiting", "等待中"),
  RUNNING: t("Running", "运行中"),
  SUCCEEDED: t("Succeeded", "成功"),
  FAILED: t("Failed", "失败"),
  INTERRUPTED: t("Interrupted", "已中断"),
  DENIED: t("Denied", "已拒绝"),
  NOT_RUN: t("Not run", "未运行"),
};

const CHANGES = {
  CREATED: t("created", "已创建"),
  MODIFIED: t("modified", "已修改"),
  DELETED: t("deleted", "已删除"),
  MOVED: t("moved", "已移动"),
  REVERTED: t("reverted", "已撤销"),
  RESTORED: t("restored", "已恢复"),
};

const clock = new Intl.DateTimeFormat(language, { dateStyle: "short", timeStyle: "medium", hourCycle: "h23" });
const BRIEF = 300;

function Brief({ text, className }: { text: string; className: string }) {
  const [whole, setWhole] = useState(false);
  return (
    <div className={`audit-text ${className}`}>
      {visibleText(whole ? text : clip(text, BRIEF))}
      {text.length > BRIEF && (
        <button type="button" aria-expanded={whole} onClick={() => setWhole(!whole)}>
          {whole ? t("Show less", "收起") : t("… Show all", "… 显示全部")}
        </button>
      )}
    </div>
  );
}

export function Row({ entry }: { entry: AuditEntry }) {
  const { conversation, outcome, exitCode, allowedBy, deniedBy, hostname, workspaceRoot } = entry;
  const { icon: Icon, name } = KINDS[entry.kind];
  const files = entry.files.map(({ path, change, to }) => `${CHANGES[change]} ${path}${to ? ` → ${to}` : ""}`);
  const only = entry.files.length === 1 && entry.files.find(({ path, to }) => path === entry.subject && !to);
  return (
    <tr>
      <td className="faint">
        <time dateTime={entry.at}>{clock.format(new Date(entry.at))}</time>
      </td>
      <td>
        <span className="row faint" title={name}>
          <Icon /> <span className="clip">{entry.tool}</span>
        </span>
      </td>
      <td className="audit-subject">
        <Brief className="mono" text={entry.subject} />
        {only && <span className="faint">{` ${CHANGES[only.change]}`}</span>}
        {!only && files.length > 0 && <Brief className="faint" text={files.join("\n")} />}
        {entry.reason && <Brief className="faint" text={entry.reason} />}
      </td>
      <td data-outcome={outcome}>
        {OUTCOMES[outcome]}
        {exitCode ? t(`, exit ${exitCode}`, `，退出码 ${exitCode}`) : ""}
      </td>
      <td className="audit-decision">
        {allowedBy && <div>{t("Allowed by ", "允许：") + visibleText(allowedBy)}</div>}
        {deniedBy && <div>{t("Denied by ", "拒绝：") + visibleText(deniedBy)}</div>}
      </td>
      <td className="audit-name clip faint" title={workspaceRoot ?? undefined}>
        {workspaceRoot && `${baseName(workspaceRoot)} · ${hostname}`}
      </td>
      <td className="audit-name clip">
        <Link href={`/c/${conversation.id}`}>{titleOf(conversation)}</Link>
      </td>
    </tr>
  );
}
