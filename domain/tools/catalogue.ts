import type { ToolContract } from "./contract.ts";
import * as files from "./files.ts";
import { projectContext, skillLoad, subagentRun } from "./knowledge.ts";
import { LSP_TOOLS } from "./lsp.ts";
import { projectMcpStatus, toolsetLoad } from "./mcp.ts";
import { noteCreate, noteSearch } from "./notes.ts";
import { askUser, todoWrite } from "./session.ts";
import { terminalProcess, terminalRun } from "./terminal.ts";
import { webFetch } from "./web.ts";

/** In the order the model sees them, which must be stable for prompt caches. */
export const BUILT_IN_TOOLS: readonly ToolContract[] = [
  files.fileList,
  files.fileRead,
  files.fileSearch,
  files.filePatch,
  files.fileWrite,
  files.fileMove,
  terminalRun,
  terminalProcess,
  webFetch,
  files.agentsMdRead,
  files.agentsMdWrite,
  projectContext,
  skillLoad,
  subagentRun,
  noteCreate,
  noteSearch,
  projectMcpStatus,
  toolsetLoad,
  todoWrite,
  askUser,
];

const byName = new Map([...BUILT_IN_TOOLS, ...LSP_TOOLS].map((tool) => [tool.name, tool]));
export const findTool = (name: string): ToolContract | undefined => byName.get(name);

/** What `outpostExec` may run. */
export const BROWSING_TOOLS: ReadonlySet<string> = new Set([
  "file_list",
  "file_read",
  "file_search",
  "project_context",
]);
