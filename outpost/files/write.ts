import type { fileWrite } from "../../domain/tools/files.ts";
import { resolvePath } from "../sandbox.ts";
import { ToolError, type ToolRun } from "../tool.ts";
import { commitContent, exclusively } from "./commit.ts";
import { readEditable } from "./disk.ts";
import { BOM, detectEncoding, encodeExactly, UTF8 } from "./encoding.ts";
import { reportEdit } from "./report.ts";

/** A read shows neither encoding, BOM nor CRLF, so a rewrite keeps them. */
async function inStyleOf(before: Buffer | null, content: string): Promise<Buffer> {
  const encoding = before && (await detectEncoding(before));
  if (!encoding) return encodeExactly(content, UTF8);
  const old = encoding.decode(before);
  const crlf = old.includes("\r\n") && !/(?<!\r)\n/.test(old);
  const bom = old.startsWith(BOM) && !content.startsWith(BOM) ? BOM : "";
  return encodeExactly(bom + (crlf ? content.replace(/\r?\n/g, "\r\n") : content), encoding);
}

export const runFileWrite: ToolRun<typeof fileWrite> = async ({ path, content }, context) => {
  if (path.endsWith("/")) throw new ToolError(`${path} names a folder. Write a file in it, and it is created too.`);
  const file = resolvePath(context, path, "write");
  return exclusively([file], async () => {
    const before = readEditable(file);
    const after = await inStyleOf(before, content);
    if (before?.equals(after)) return { ok: true, output: `${file.relative} already has this content.` };
    return reportEdit(await commitContent(file, { before, after }, context.signal));
  });
};
