import { join } from "node:path";
import { LIMITS } from "../../domain/limits.ts";
import { ripgrep } from "../files/ripgrep.ts";
import { entryAt, homeTest, isSecret } from "../sandbox.ts";
import type { Definition } from "./definitions.ts";

export interface Place {
  root: string;
  home: string;
}

const SEARCH_MS = 15_000;

/** Unlike a glob, a type does not override the ignore files. */
async function* listFiles(place: Place, names: string[], args: string[]): AsyncGenerator<string[]> {
  const types = [...names.flatMap((name) => ["--type-add", `own:${name}`]), "--type=own"];
  const skipped = [".git", "node_modules", "site-packages"].map((folder) => `--glob=!${folder}`);
  const options = { cwd: place.root, separator: 0, signal: AbortSignal.timeout(SEARCH_MS) };
  const inHome = homeTest(place);
  for await (const batch of ripgrep([...types, ...skipped, "--no-require-git", ...args, "."], options)) {
    yield batch.map((name) => join(place.root, name.toString())).filter((path) => !isSecret(path) && !inHome(path));
  }
}

const sourceNames = ({ extensions }: Definition) => Object.keys(extensions).map((ending) => `*${ending}`);

/** Up to `most` of the server's files that have this text. */
export async function filesWith(place: Place, server: Definition, text: string, how: "word" | "part", most: number) {
  const found: string[] = [];
  const args = ["--files-with-matches", "--fixed-strings", how === "word" ? "-w" : "-i", `--regexp=${text}`];
  for await (const batch of listFiles(place, sourceNames(server), args)) {
    if (found.push(...batch) >= most) break;
  }
  return found.slice(0, most).sort();
}

/** A stamp for each of the server's files; none when there are too many to look at before every request. */
export type Snapshot = Map<string, string> | undefined;

export async function snapshot(place: Place, server: Definition): Promise<Snapshot> {
  const stamps = new Map<string, string>();
  try {
    for await (const batch of listFiles(place, [...sourceNames(server), ...(server.projectFiles ?? [])], ["--files"])) {
      for (const path of batch) {
        const stats = entryAt(path);
        if (stats) stamps.set(path, `${stats.ino}:${stats.size}:${stats.ctimeMs}`);
      }
      if (stamps.size > LIMITS.languageWatchedFiles) return undefined;
    }
    return stamps;
  } catch {
    return undefined;
  }
}

/** The protocol's numbers. */
export const CHANGE = { created: 1, changed: 2, deleted: 3 } as const;
export type DiskChange = { path: string; type: (typeof CHANGE)[keyof typeof CHANGE] };

export function changesBetween(before: Snapshot, after: Snapshot): DiskChange[] {
  const changes: DiskChange[] = [];
  if (!before || !after) return changes;
  for (const [path, stamp] of after) {
    if (before.get(path) !== stamp) changes.push({ path, type: before.has(path) ? CHANGE.changed : CHANGE.created });
  }
  for (const path of before.keys()) if (!after.has(path)) changes.push({ path, type: CHANGE.deleted });
  return changes;
}
