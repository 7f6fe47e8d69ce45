import {
  BookOpen,
  FileInput,
  FilePen,
  FilePlus,
  FileText,
  FolderTree,
  Globe,
  ListChecks,
  type LucideIcon,
  MessageCircleQuestion,
  Search,
  SquareTerminal,
  Wrench,
} from "lucide-react";
import { t } from "../app/i18n.ts";

export interface ToolLook {
  icon: LucideIcon;
  verb: string;
  /** A `file` links its path; `hits` links each line of output; `generic` also shows the arguments. */
  kind?: "file" | "hits" | "command" | "question" | "generic";
}

const LOOKS = new Map<string, ToolLook>(
  Object.entries({
    file_read: { icon: FileText, verb: t("Read", "读取"), kind: "file" },
    file_list: { icon: FolderTree, verb: t("List", "列出") },
    file_search: { icon: Search, verb: t("Search", "搜索"), kind: "hits" },
    file_patch: { icon: FilePen, verb: t("Edit", "编辑"), kind: "file" },
    file_write: { icon: FilePlus, verb: t("Write", "写入"), kind: "file" },
    file_move: { icon: FileInput, verb: t("Move", "移动") },
    agents_md_read: { icon: BookOpen, verb: t("Read AGENTS.md", "读取 AGENTS.md") },
    agents_md_write: { icon: BookOpen, verb: t("Write AGENTS.md", "写入 AGENTS.md") },
    terminal_run: { icon: SquareTerminal, verb: t("Run", "运行"), kind: "command" },
    terminal_process: { icon: SquareTerminal, verb: t("Process", "进程"), kind: "generic" },
    web_fetch: { icon: Globe, verb: t("Fetch", "获取") },
    todo_write: { icon: ListChecks, verb: t("Update the plan", "更新计划"), kind: "generic" },
    ask_user: { icon: MessageCircleQuestion, verb: t("Ask", "提问"), kind: "question" },
  }),
);

export const lookOf = (name: string): ToolLook => LOOKS.get(name) ?? { icon: Wrench, verb: name, kind: "generic" };
