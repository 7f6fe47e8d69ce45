import { readdir } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { FolderListing } from "../domain/outpost/protocol.ts";
import { entryAt, isWithin } from "./sandbox.ts";
import { workspaceRoot } from "./workspace.ts";

const MAX_FOLDERS = 2000;

/** For choosing a workspace: folders only, and only those that could be one. */
export async function listFolders(
  given: string | null,
  home: string,
  roots: readonly string[],
): Promise<FolderListing> {
  const describe = (path: string) => ({ path, isGitRepository: isRepository(path) });
  if (given === null && roots.length > 1) return { path: null, parent: null, folders: roots.map(describe) };
  const path = workspaceRoot(given ?? roots[0] ?? homedir(), home, roots);
  const folders = (await readdir(path, { withFileTypes: true }))
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith("."))
    .map(({ name }) => join(path, name))
    .filter((folder) => !isWithin(home, folder))
    .sort(new Intl.Collator("en", { numeric: true }).compare);
  const parent = path === dirname(path) || roots.includes(path) ? null : dirname(path);
  return { path, parent, folders: folders.slice(0, MAX_FOLDERS).map(describe) };
}

function isRepository(path: string): boolean {
  try {
    return !!entryAt(join(path, ".git"));
  } catch {
    // Another user's folder can be listed, though not entered.
    return false;
  }
}
