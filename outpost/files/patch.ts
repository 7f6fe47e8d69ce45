import type { filePatch } from "../../domain/tools/files.ts";
import { resolvePath } from "../sandbox.ts";
import { ToolError, type ToolRun } from "../tool.ts";
import { commitContent, exclusively } from "./commit.ts";
import { notFound, readEditable } from "./disk.ts";
import { detectEncoding, encodeExactly, UTF8 } from "./encoding.ts";
import { binaryNotice } from "./output.ts";
import { applyPatch } from "./patcher.ts";
import { reportEdit } from "./report.ts";

export const runFilePatch: ToolRun<typeof filePatch> = async ({ path, ...patch }, context) => {
  const file = resolvePath(context, path, "write");
  return exclusively([file], async () => {
    const before = readEditable(file);
    if (!before) {
      if (patch.old_string !== "") throw notFound(file);
      const after = encodeExactly(patch.new_string, UTF8);
      return reportEdit(await commitContent(file, { before, after }, context.signal));
    }
    const encoding = await detectEncoding(before);
    if (!encoding) throw new ToolError(`${binaryNotice(file.relative, before.length)} It cannot be patched.`);
    const { after, replaced } = applyPatch(before, encoding, patch);
    const edit = await commitContent(file, { before, after }, context.signal);
    return reportEdit(edit, replaced > 1 ? `Replaced ${replaced} matches.` : undefined);
  });
};
