import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Ignore } from "ignore";
import { entryAt, relativeTo } from "../sandbox.ts";

/** The ones ripgrep reads, weakest first. */
const IGNORE_FILES = [".git/info/exclude", ".gitignore", ".ignore", ".rgignore"];

interface FolderState {
  ignored: boolean;
  /** The rules in force, nearest folder first. */
  layers: { folder: string; rules: Ignore }[];
}

export function repositoryTop(folder: string): string | undefined {
  if (entryAt(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryTop(dirname(folder));
}

function readRules(path: string): string {
  try {
    return entryAt(path)?.isFile() ? readFileSync(path, "utf8") : "";
  } catch {
    // As in git, an ignore file that cannot be read ignores nothing.
    return "";
  }
}

/** Returns a test of whether the ignore files hide an entry below the root, or a folder that it is in. */
export async function ignoreTest(root: string): Promise<(absolute: string, isFolder: boolean) => boolean> {
  const { default: ignore } = await import("ignore");
  const top = repositoryTop(root) ?? root;
  const folders = new Map<string, FolderState>();

  function stateOf(folder: string): FolderState {
    let state = folders.get(folder);
    if (state) return state;
    const text = IGNORE_FILES.map((name) => readRules(join(folder, name))).filter(Boolean);
    const own = text.length ? [{ folder, rules: ignore({ ignorecase: false, allowRelativePaths: true }) }] : [];
    for (const each of text) own[0]?.rules.add(each);
    const inherited = folder === top ? [] : stateOf(dirname(folder)).layers;
    state = { ignored: isIgnored(folder, true), layers: [...own, ...inherited] };
    folders.set(folder, state);
    return state;
  }

  function isIgnored(absolute: string, isFolder: boolean): boolean {
    if (absolute.length <= top.length) return false;
    const parent = stateOf(dirname(absolute));
    if (parent.ignored) return true;
    for (const { folder, rules } of parent.layers) {
      const { ignored, unignored } = rules.test(relativeTo(folder, absolute) + (isFolder ? "/" : ""));
      if (ignored || unignored) return ignored;
    }
    return false;
  }
  return isIgnored;
}
