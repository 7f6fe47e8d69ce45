import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { LIMITS } from "../../domain/limits.ts";
import type { FileListData, ListEntry } from "../../domain/tools/data.ts";
import type { fileList } from "../../domain/tools/files.ts";
import { pacer } from "../pace.ts";
import { entryAt, errorCode, homeTest, relativeTo, resolvePath } from "../sandbox.ts";
import { ToolError, type ToolRun } from "../tool.ts";
import { notFound } from "./disk.ts";
import { ignoreTest } from "./ignores.ts";
import { BROWSE, byName, fitting } from "./output.ts";

interface Folder {
  absolute: string;
  shown: { entry: ListEntry; folder?: Folder }[];
  /** Entries that the limit left out. */
  omitted: number;
  unreadable?: boolean;
}

const kindOf = (entry: Dirent) => (entry.isDirectory() ? "directory" : entry.isFile() ? "file" : "symlink");

async function readFolder(folder: Folder): Promise<Dirent[]> {
  try {
    const entries = (await readdir(folder.absolute, { withFileTypes: true })).sort((a, b) => byName(a.name, b.name));
    return [
      entries.filter((entry) => entry.isDirectory()),
      entries.filter((entry) => entry.isFile() || entry.isSymbolicLink()),
    ].flatMap((group) => group.filter(({ name }) => name !== ".git"));
  } catch (error) {
    if (!errorCode(error)) throw error;
    folder.unreadable = true;
    return [];
  }
}

function* inTreeOrder(folder: Folder): Generator<Folder["shown"][number]> {
  for (const item of folder.shown) {
    yield item;
    if (item.folder) yield* inTreeOrder(item.folder);
  }
}

function describe({ entry, folder }: Folder["shown"][number]): string {
  const notes = [
    entry.kind === "symlink" && "link",
    entry.ignored && "ignored",
    folder?.unreadable && "unreadable",
    folder?.omitted && `${folder.omitted} more inside`,
  ].filter(Boolean);
  return `${entry.path}${folder ? "/" : ""}${notes.length ? `  (${notes.join(", ")})` : ""}`;
}

export const runFileList: ToolRun<typeof fileList> = async ({ path, max_depth, limit }, context) => {
  const start = resolvePath(context, path, "list");
  const stats = entryAt(start.absolute);
  if (!stats) throw notFound(start);
  if (!stats.isDirectory()) throw new ToolError(`${start.relative} is not a folder. Read a file with file_read.`);
  const browsing = context.conversationId === undefined;
  const [isIgnored, inHome] = [await ignoreTest(context.root), homeTest(context)];
  const enterIgnored = isIgnored(start.absolute, true);

  // Level by level, with equal shares, so that neither a deep nor a huge folder crowds out the others.
  const top: Folder = { absolute: start.absolute, shown: [], omitted: 0 };
  let room = Math.min(limit, browsing ? BROWSE.lines : LIMITS.toolOutputLines);
  let truncated = false;
  let level = [top];
  const pace = pacer();
  for (let depth = 0; depth < max_depth && level.length > 0; depth++) {
    const listings = await Promise.all(level.map(async (folder) => ({ folder, found: await readFolder(folder) })));
    level = [];
    for (const [index, { folder, found }] of listings.sort((a, b) => a.found.length - b.found.length).entries()) {
      const share = Math.min(found.length, Math.ceil(room / (listings.length - index)));
      room -= share;
      folder.omitted = found.length - share;
      truncated ||= folder.omitted > 0;
      for (const child of found.slice(0, share)) {
        await pace();
        const absolute = join(folder.absolute, child.name);
        if (inHome(absolute)) continue;
        const ignored = isIgnored(absolute, child.isDirectory());
        const entry: ListEntry = { path: relativeTo(context.root, absolute), kind: kindOf(child), ignored };
        const inner = child.isDirectory() ? { absolute, shown: [], omitted: 0 } : undefined;
        folder.shown.push({ entry, folder: inner });
        if (inner && (enterIgnored || !ignored)) level.push(inner);
      }
    }
  }
  if (top.unreadable) throw new ToolError(`${start.relative} cannot be read. Check its permissions.`);

  const items = [...inTreeOrder(top)];
  const lines = fitting(items.map(describe));
  if (truncated || lines.length < items.length) {
    const more = top.omitted ? `; ${top.omitted} more are directly in ${start.relative}` : "";
    lines.push(`[Cut at ${lines.length} entries${more}. List a subfolder, raise limit, or use file_search.]`);
  }
  const data: FileListData = { entries: items.map(({ entry }) => entry), truncated };
  return { ok: true, output: lines.join("\n") || `${start.relative} is empty.`, ...(browsing && { data }) };
};
