import type { ToolResult } from "../../domain/tools/result.ts";
import { type ToolContext, ToolError } from "../tool.ts";
import { runAgentsMdRead, runAgentsMdWrite } from "./agents-md.ts";
import { runFileList } from "./list.ts";
import { runFileMove } from "./move.ts";
import { runFilePatch } from "./patch.ts";
import { runFileRead } from "./read.ts";
import { runFileSearch } from "./search.ts";
import { runFileWrite } from "./write.ts";

/** A full disk or a denied permission is news for the model, not a fault in the tool. */
const explained =
  <Input>(run: (input: Input, context: ToolContext) => Promise<ToolResult>) =>
  (input: Input, context: ToolContext): Promise<ToolResult> =>
    run(input, context).catch((error: unknown) => {
      if (!(error instanceof Error && "syscall" in error)) throw error;
      throw new ToolError(`The system refused: ${error.message.slice(0, 1000)}`, { cause: error });
    });

export const fileTools = {
  file_list: explained(runFileList),
  file_read: explained(runFileRead),
  file_search: explained(runFileSearch),
  file_patch: explained(runFilePatch),
  file_write: explained(runFileWrite),
  file_move: explained(runFileMove),
  agents_md_read: explained(runAgentsMdRead),
  agents_md_write: explained(runAgentsMdWrite),
};
