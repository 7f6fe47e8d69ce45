import { readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { fileMove } from "../../domain/tools/files.ts";
import { entryAt, homeTest, isWithin, type ResolvedPath, resolvePath, sensitivity } from "../sandbox.ts";
import { type ToolContext, ToolError, type ToolRun } from "../tool.ts";
import { commitContent, commitMove, exclusively, readEntry } from "./commit.ts";
import { notFound } from "./disk.ts";
import { reportEdit } from "./report.ts";

/** A link is moved or deleted itself, as `mv` and `rm` do. */
const resolveEntry = (context: ToolContext, path: string) => resolvePath(context, path, "write", { follow: false });

function checkFolderMove(context: ToolContext, from: ResolvedPath, to: ResolvedPath): void {
  if (isWithin(from.absolute, to.absolute)) throw new ToolError(`${from.relative} cannot be moved into itself.`);
  if (entryAt(context.home) && homeTest({ home: from.absolute })(realpathSync.native(context.home))) {
    throw new ToolError(`${from.relative} holds Anima's own data, which tools cannot reach.`);
  }
  if ([from, to].some(({ absolute }) => context.approved.includes(absolute))) return;
  // Some files are sensitive by their folder's name, as `.kube/config` is, and the move changes that name.
  for (const name of readdirSync(from.absolute)) {
    const ends = [join(from.absolute, name), join(to.absolute, name)];
    if (new Set(ends.map((end) => sensitivity(end, "write"))).size > 1)
      for (const end of ends) resolveEntry(context, end);
  }
}

export const runFileMove: ToolRun<typeof fileMove> = async ({ path, to }, context) => {
  const from = resolveEntry(context, path);
  const target = to === undefined ? undefined : resolveEntry(context, to);
  return exclusively(target ? [from, target] : [from], async () => {
    const entry = entryAt(from.absolute);
    if (!entry) throw notFound(from);
    if (!target) {
      if (entry.isDirectory()) throw new ToolError(`${from.relative} is a folder. Delete it with terminal_run.`);
      const symlink = entry.isSymbolicLink();
      const change = { before: readEntry(from, symlink), after: null, symlink };
      return reportEdit(await commitContent(from, change, context.signal));
    }
    if (from.absolute === target.absolute) throw new ToolError("`path` and `to` are the same.");
    if (entry.isDirectory()) checkFolderMove(context, from, target);
    else if (to?.endsWith("/")) throw new ToolError("`to` must be the whole new path, with the file's name.");
    context.signal.throwIfAborted();
    return { ok: true, output: `Moved ${from.relative} to ${target.relative}.`, edits: [commitMove(from, target)] };
  });
};
