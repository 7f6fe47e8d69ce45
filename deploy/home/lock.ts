import { randomUUID } from "node:crypto";
import { readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../domain/errors.ts";
import { privateFolder } from "./paths.ts";
import { processStart } from "./process-start.ts";

export interface Lock {
  release(): void;
}

function claims(path: string): string[] {
  try {
    return readdirSync(path);
  } catch (error) {
    if (hasCode(error, "ENOENT")) return [];
    throw error;
  }
}

/** A claim names its folder's inode, so that a copy of a held lock is free. */
const inodeOf = (path: string): string => String(statSync(path, { bigint: true, throwIfNoEntry: false })?.ino);

function claimant(path: string, claim: string): number | undefined {
  const [pid, start, inode] = claim.split("_");
  return start && inode === inodeOf(path) && processStart(Number(pid)) === start ? Number(pid) : undefined;
}

/** The pid of the live process that holds the lock, if any. */
export const lockHolder = (path: string): number | undefined =>
  claims(path)
    .map((claim) => claimant(path, claim))
    .find((pid) => pid !== undefined);

/**
 * The lock is a folder with one file, named for its holder. A rename replaces only an empty folder, so one contender
 * wins; and a dead holder's claim is removed by its unique name, so a newer claim is never removed by mistake.
 */
export async function acquireLock(path: string): Promise<Lock | { heldBy: number }> {
  const nonce = randomUUID();
  const prepared = privateFolder(`${path}.${nonce}`);
  try {
    const mine = [process.pid, processStart(process.pid), inodeOf(prepared), nonce].join("_");
    writeFileSync(join(prepared, mine), "");
    for (;;) {
      try {
        renameSync(prepared, path);
        return { release: () => rmSync(join(path, mine), { force: true }) };
      } catch (error) {
        if (!hasCode(error, "ENOTEMPTY") && !hasCode(error, "EEXIST")) throw error;
      }
      for (const claim of claims(path)) {
        const heldBy = claimant(path, claim);
        if (heldBy !== undefined) return { heldBy };
        rmSync(join(path, claim), { force: true, recursive: true });
      }
    }
  } finally {
    rmSync(prepared, { force: true, recursive: true });
  }
}
