/** What each tool's call is called, in English and Chinese. Its subject follows. */
const VERBS = new Map(
  Object.entries<[string, string]>({
    file_read: ["Read", "读取"],
    file_list: ["List", "列出"],
    file_search: ["Search", "搜索"],
    file_patch: ["Edit", "编辑"],
    file_write: ["Write", "写入"],
    file_move: ["Move", "移动"],
    agents_md_read: ["Read AGENTS.md", "读取 AGENTS.md"],
    agents_md_write: ["Write AGENTS.md", "写入 AGENTS.md"],
    terminal_run: ["Run", "运行"],
    terminal_process: ["Process", "进程"],
    web_fetch: ["Fetch", "获取"],
    todo_write: ["Update the plan", "更新计划"],
    ask_user: ["Ask", "提问"],
    skill_load: ["Skill", "技能"],
    subagent_run: ["Subagent", "子 Agent"],
    note_create: ["Write a note", "写笔记"],
    note_search: ["Search notes", "搜索笔记"],
    toolset_load: ["Load tools", "加载工具"],
    project_context: ["Read the project's setup", "读取项目配置"],
    project_mcp_status: ["Check MCP servers", "检查 MCP 服务器"],
    lsp_definition: ["Find the definition of", "查找定义"],
    lsp_references: ["Find uses of", "查找引用"],
    lsp_hover: ["Look up", "查看类型"],
    lsp_outline: ["Outline", "大纲"],
    lsp_symbols: ["Search symbols", "搜索符号"],
    lsp_diagnostics: ["Check", "检查"],
    lsp_rename: ["Rename", "重命名"],
  }),
);

export function verbOf(name: string): [english: string, chinese: string] {
  const plain = name.replace(/^mcp_/, "MCP ");
  return VERBS.get(name) ?? [plain, plain];
}
