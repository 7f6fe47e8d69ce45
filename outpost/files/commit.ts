import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import type { FileEdit } from "../../domain/tools/result.ts";
import { entryAt, errorCode, type ResolvedPath } from "../sandbox.ts";
import { ToolError } from "../tool.ts";
import { displayDiff } from "./diff.ts";
import { checkEditableSize, readEditable, using } from "./disk.ts";
import { detectEncoding } from "./encoding.ts";
import { spliceBetween } from "./splice.ts";

export type ContentEdit = Extract<FileEdit, { kind: "content" }>;

export interface Change {
  /** `null`: there is no such file. */
  before: Buffer | null;
  after: Buffer | null;
  /** Permission bits for a file that is created. */
  mode?: number;
  /** The entry is a symbolic link that is created or deleted, and the bytes are its target. */
  symlink?: boolean;
}

const NOTHING = Buffer.alloc(0);
const queues = new Map<string, Promise<unknown>>();

/** Runs `work` after all earlier work on any of these real paths, whichever conversation it came from. */
export function exclusively<T>(files: readonly ResolvedPath[], work: () => Promise<T>): Promise<T> {
  const result = Promise.all(files.map(({ absolute }) => queues.get(absolute))).then(work);
  const release = () => {
    for (const { absolute } of files) if (queues.get(absolute) === done) queues.delete(absolute);
  };
  const done: Promise<void> = result.then(release, release);
  for (const { absolute } of files) queues.set(absolute, done);
  return result;
}

export const sha256 = (bytes: Buffer | null): string | null =>
  bytes && createHash("sha256").update(bytes).digest("hex");

export const readEntry = (file: ResolvedPath, symlink = false): Buffer | null =>
  symlink && entryAt(file.absolute) ? fs.readlinkSync(file.absolute, "buffer") : readEditable(file);

/** Swaps in a complete new file. Returns false when this user may not make one with the same owner in this folder. */
function replaceByRename(path: string, bytes: Buffer, old: fs.Stats | undefined, mode: number | undefined): boolean {
  const temporary = join(dirname(path), `.anima-${randomUUID()}.tmp`);
  try {
    using(fs.openSync(temporary, "wx", mode === undefined ? 0o666 : 0o600), (fd) => {
      if (old) fs.fchownSync(fd, old.uid, old.gid);
      fs.writeFileSync(fd, bytes);
      // Last, because a write and a change of owner both clear the set-id bits.
      if (mode !== undefined) fs.fchmodSync(fd, mode);
      fs.fsyncSync(fd);
    });
    fs.renameSync(temporary, path);
    return true;
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    // EBUSY: the file is a mount point, as a single file shared with a container is.
    if (old && ["EPERM", "EACCES", "EBUSY"].includes(errorCode(error) ?? "")) return false;
    throw error;
  }
}

/** Keeps the inode, and with it the hard links and the owner. A failed write is taken back. */
function overwrite(path: string, before: Buffer, after: Buffer): void {
  const put = (bytes: Buffer) =>
    using(fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_NOFOLLOW), (fd) => {
      fs.writeFileSync(fd, bytes);
      fs.ftruncateSync(fd, bytes.length);
      fs.fsyncSync(fd);
    });
  try {
    put(after);
  } catch (error) {
    put(before);
    throw error;
  }
}

function makeFolders({ absolute, relative }: ResolvedPath): { madeFolder?: string } {
  const made = fs.mkdirSync(dirname(absolute), { recursive: true });
  return made ? { madeFolder: made.slice(absolute.length - relative.length) } : {};
}

function store(path: string, { before, after, mode, symlink }: Change, old: fs.Stats | undefined): void {
  if (!after) {
    fs.unlinkSync(path);
  } else if (before && old) {
    // A rename would get round a read-only file.
    fs.accessSync(path, fs.constants.W_OK);
    if (old.nlink > 1 || !replaceByRename(path, after, old, old.mode & 0o7777)) overwrite(path, before, after);
  } else {
    if (symlink) fs.symlinkSync(after, path);
    else replaceByRename(path, after, undefined, mode);
  }
}

async function describeChange(before: Buffer, after: Buffer) {
  const [from, to] = await Promise.all(
    [before, after].map(async (bytes) => (await detectEncoding(bytes))?.decode(bytes).replace(/^\uFEFF/, "")),
  );
  return from === undefined || to === undefined ? { diff: "", additions: 0, deletions: 0 } : displayDiff(from, to);
}

/** Writes a change, if the file still holds `before`. Call it inside `exclusively`. */
export function writeContent(file: ResolvedPath, change: Change): Pick<ContentEdit, "madeFolder" | "symlink" | "mode"> {
  const current = readEntry(file, change.symlink);
  if (current && change.before ? !current.equals(change.before) : current !== change.before) {
    throw new ToolError(`${file.relative} was changed by another program just now. Read it again.`);
  }
  const old = entryAt(file.absolute);
  const made = old ? {} : makeFolders(file);
  store(file.absolute, change, old);
  if (change.symlink) return { ...made, symlink: true };
  return { ...made, mode: (old ?? fs.statSync(file.absolute)).mode & 0o7777 };
}

/** `writeContent`, and the change's record. */
export async function commitContent(file: ResolvedPath, change: Change, signal: AbortSignal): Promise<ContentEdit> {
  const [before, after] = [change.before ?? NOTHING, change.after ?? NOTHING];
  checkEditableSize(after.length);
  const { at, removed, inserted } = spliceBetween(before, after);
  const edit: ContentEdit = {
    kind: "content",
    path: file.relative,
    before: sha256(change.before),
    after: sha256(change.after),
    at,
    removed: { base64: removed.toString("base64") },
    inserted: { base64: inserted.toString("base64") },
    ...(await describeChange(before, after)),
  };

  signal.throwIfAborted();
  return { ...edit, ...writeContent(file, change) };
}

/** Renames an entry, never over another. Call it inside `exclusively`. */
export function commitMove(from: ResolvedPath, to: ResolvedPath): FileEdit {
  const occupant = entryAt(to.absolute);
  // Where the file system ignores case, `README.md` is found under its new name `readme.md` too.
  const respelt =
    from.absolute.toLowerCase() === to.absolute.toLowerCase() && occupant?.ino === entryAt(from.absolute)?.ino;
  if (occupant && !respelt) {
    throw new ToolError(`${to.relative} already exists. Give the full new path, or delete what is there first.`);
  }
  const made = makeFolders(to);
  fs.renameSync(from.absolute, to.absolute);
  return { kind: "move", path: from.relative, to: to.relative, ...made };
}
