import {
  BookOpen,
  Bot,
  FileInput,
  FilePen,
  FilePlus,
  FileText,
  FolderTree,
  Globe,
  Library,
  ListChecks,
  type LucideIcon,
  MessageCircleQuestion,
  NotebookPen,
  Plug,
  Search,
  Sparkles,
  SquareTerminal,
  Wrench,
} from "lucide-react";
import { t } from "../app/i18n.ts";

export interface ToolLook {
  icon: LucideIcon;
  verb: string;
  /** A `file` links its path; `hits` links each line of output; `generic` also shows the arguments. */
  kind?: "file" | "hits" | "command" | "question" | "generic";
  /** An argument that is shown as Markdown. */
  prose?: string;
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
    skill_load: { icon: Sparkles, verb: t("Skill", "技能") },
    subagent_run: { icon: Bot, verb: t("Subagent", "子 Agent"), prose: "goal" },
    note_create: { icon: NotebookPen, verb: t("Write a note", "写笔记"), prose: "content" },
    note_search: { icon: NotebookPen, verb: t("Search notes", "搜索笔记") },
    toolset_load: { icon: Plug, verb: t("Load tools", "加载工具") },
    project_context: { icon: Library, verb: t("Read the project's setup", "读取项目配置") },
    project_mcp_status: { icon: Plug, verb: t("Check MCP servers", "检查 MCP 服务器") },
  }),
);

export const lookOf = (name: string): ToolLook =>
  LOOKS.get(name) ?? {
    icon: name.startsWith("mcp_") ? Plug : Wrench,
    verb: name.replace(/^mcp_/, "MCP "),
    kind: "generic",
  };
