import {
  BookOpen,
  Bot,
  Braces,
  FileInput,
  FilePen,
  FilePlus,
  FileText,
  FolderTree,
  Globe,
  Library,
  ListChecks,
  ListTree,
  type LucideIcon,
  MessageCircleQuestion,
  NotebookPen,
  Plug,
  Search,
  Sparkles,
  SquareTerminal,
  Stethoscope,
  TextCursorInput,
  Wrench,
} from "lucide-react";
import { verbOf } from "../../client/api/tool-verbs.ts";
import { t } from "../app/i18n.ts";

export interface ToolLook {
  icon: LucideIcon;
  /** A `file` links its path; `hits` links each line of output; `generic` also shows the arguments. */
  kind?: "file" | "hits" | "command" | "question" | "generic";
  /** An argument that is shown as Markdown. */
  prose?: string;
}

const LOOKS = new Map<string, ToolLook>(
  Object.entries({
    file_read: { icon: FileText, kind: "file" },
    file_list: { icon: FolderTree },
    file_search: { icon: Search, kind: "hits" },
    file_patch: { icon: FilePen, kind: "file" },
    file_write: { icon: FilePlus, kind: "file" },
    file_move: { icon: FileInput },
    agents_md_read: { icon: BookOpen },
    agents_md_write: { icon: BookOpen },
    terminal_run: { icon: SquareTerminal, kind: "command" },
    terminal_process: { icon: SquareTerminal, kind: "generic" },
    web_fetch: { icon: Globe },
    todo_write: { icon: ListChecks, kind: "generic" },
    ask_user: { icon: MessageCircleQuestion, kind: "question" },
    skill_load: { icon: Sparkles },
    subagent_run: { icon: Bot, prose: "goal" },
    note_create: { icon: NotebookPen, prose: "content" },
    note_search: { icon: NotebookPen },
    toolset_load: { icon: Plug },
    project_context: { icon: Library },
    project_mcp_status: { icon: Plug },
    lsp_definition: { icon: Braces, kind: "hits" },
    lsp_references: { icon: Braces, kind: "hits" },
    lsp_hover: { icon: Braces },
    lsp_outline: { icon: ListTree, kind: "file" },
    lsp_symbols: { icon: Search, kind: "hits" },
    lsp_diagnostics: { icon: Stethoscope, kind: "hits" },
    lsp_rename: { icon: TextCursorInput },
  }),
);

export const lookOf = (name: string): ToolLook & { verb: string } => ({
  ...(LOOKS.get(name) ?? { icon: name.startsWith("mcp_") ? Plug : Wrench, kind: "generic" }),
  verb: t(...verbOf(name)),
});
