import { readdirSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../../domain/limits.ts";
import type { RevertStep } from "../../domain/outpost/protocol.ts";
import { entryAt } from "../sandbox.ts";
import { readEntry, sha256 } from "./commit.ts";

interface Entry {
  kind: "file" | "link" | "folder" | "other";
  /** Where it really is, unless a step made it. */
  disk?: string;
  inode?: number;
  hash?: string | null;
  children?: Map<string, Entry | undefined>;
}

export const opposite = (step: RevertStep): RevertStep =>
  step.kind === "move"
    ? { ...step, path: step.to, to: step.path }
    : { ...step, before: step.after, after: step.before };

function entryOnDisk(disk: string): Entry | undefined {
  const stats = entryAt(disk);
  if (!stats) return undefined;
  const editable = stats.isFile() && stats.size <= LIMITS.editedFileBytes;
  const kind = stats.isDirectory() ? "folder" : stats.isSymbolicLink() ? "link" : editable ? "file" : "other";
  return { kind, disk, inode: stats.ino };
}

function childOf(folder: Entry, name: string): Entry | undefined {
  folder.children ??= new Map();
  if (!folder.children.has(name))
    folder.children.set(name, folder.disk ? entryOnDisk(join(folder.disk, name)) : undefined);
  return folder.children.get(name);
}

/** Empty folders, such as an undone creation leaves, hold no work and give way. */
function isVacant(entry: Entry | undefined): boolean {
  if (entry?.kind !== "folder") return !entry;
  const names = [...(entry.children?.keys() ?? []), ...(entry.disk ? readdirSync(entry.disk) : [])];
  return names.every((name) => isVacant(childOf(entry, name)));
}

/** The workspace as steps would leave it. It reads only what they touch, follows no link, and writes nothing. */
class Rehearsal {
  readonly #top: Entry;

  constructor(
    root: string,
    private readonly hashes: Map<string, string | null>,
  ) {
    this.#top = { kind: "folder", disk: root };
  }

  /** The paths that are not as the step needs them. It goes on regardless, so that later steps can be judged. */
  take(step: RevertStep): string[] {
    const from = this.#place(step.path);
    if (!from) return [step.path];
    if (step.kind === "content") {
      const kind = step.symlink ? "link" : "file";
      const { entry } = from;
      const fits = step.before === null ? isVacant(entry) : entry?.kind === kind && this.#hash(entry) === step.before;
      from.put(step.after === null ? undefined : { kind, hash: step.after });
      return fits ? [] : [step.path];
    }
    const to = this.#place(step.to);
    if (!from.entry) return [step.path];
    if (!to) return [step.to];
    // Where the file system ignores case, both spellings find the same entry.
    const respelt = step.path.toLowerCase() === step.to.toLowerCase() && to.entry?.inode === from.entry.inode;
    from.put(undefined);
    to.put(from.entry);
    return respelt || isVacant(to.entry) ? [] : [step.to];
  }

  /** Nothing, when a file or a link stands where one of the path's folders should. */
  #place(path: string) {
    const names = path.split("/");
    const name = names.pop() ?? "";
    let folder = this.#top;
    for (const each of names) {
      const next = childOf(folder, each) ?? { kind: "folder" };
      if (next.kind !== "folder") return undefined;
      folder.children?.set(each, next);
      folder = next;
    }
    return { entry: childOf(folder, name), put: (entry: Entry | undefined) => folder.children?.set(name, entry) };
  }

  #hash({ disk, hash, kind }: Entry): string | null | undefined {
    if (!disk) return hash;
    if (!this.hashes.has(disk))
      this.hashes.set(disk, sha256(readEntry({ absolute: disk, relative: disk }, kind === "link")));
    return this.hashes.get(disk);
  }
}

/**
 * How many of the steps an earlier, interrupted attempt has taken, or else the paths in the way. A point counts only
 * if the steps after it fit the disk, and those before it would fit backwards. `finished` settles the cases, such as
 * two files swapped, in which the disk fits both ends.
 */
export function checkSteps(
  root: string,
  steps: RevertStep[],
  finished: boolean,
): { done: number; conflicts: string[] } {
  const hashes = new Map<string, string | null>();
  const fits = (from: number, end: number, direction: 1 | -1) => {
    const rehearsal = new Rehearsal(root, hashes);
    for (let index = from; index !== end; index += direction) {
      const step = steps[index];
      if (step && rehearsal.take(direction > 0 ? step : opposite(step)).length > 0) return false;
    }
    return true;
  };
  const isAt = (done: number) => fits(done - 1, -1, -1) && fits(done, steps.length, 1);
  if (finished && isAt(steps.length)) return { done: steps.length, conflicts: [] };
  const rehearsal = new Rehearsal(root, hashes);
  const conflicts = [...new Set(steps.flatMap((step) => rehearsal.take(step)))];
  if (conflicts.length === 0) return { done: 0, conflicts };
  // A step that fits neither way where it stands rules its point out at once, which keeps this search short.
  const mayBeAt = (done: number) => fits(done - 1, done - 2, -1) && fits(done, done + 1, 1);
  for (let done = steps.length; done > 0; done--) if (mayBeAt(done) && isAt(done)) return { done, conflicts: [] };
  return { done: 0, conflicts };
}
