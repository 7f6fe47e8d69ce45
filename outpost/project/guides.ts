import { posix } from "node:path";
import { scanImports } from "../../domain/project/imports.ts";
import { readAsset } from "./asset-files.ts";
import { digest, type Reader } from "./reader.ts";

export interface RuleText {
  /** Of the content alone, so that one text under two names arrives once. */
  id: string;
  path: string;
  content: string;
}

const MAX_HOPS = 4;
const MAX_FILES = 200;

/** The guides at `paths`, each followed by what it imports. Plain AGENTS.md has no imports. */
export async function readGuides(reader: Reader, paths: readonly string[]): Promise<RuleText[]> {
  const guides = new Map<string, RuleText>();
  const followed = new Set<string>();
  async function visit(path: string, hops: number): Promise<void> {
    const guide = await reader.load("guide", path, (stats) => {
      if (hops > 0 && stats.isDirectory()) return undefined;
      const source = readAsset(reader.root, reader.home, path)?.trim() ?? "";
      const { text, imports } = scanImports(source);
      // An import may be source code, in which a comment is content.
      const content = /(^|\/)claude\.md$/i.test(path) ? text : source;
      return { id: digest(text), content, imports };
    });
    if (!guide?.content) return;
    const { id, content, imports } = guide;
    if (!guides.has(id)) guides.set(id, { id, path, content });
    if (hops === MAX_HOPS || followed.has(path) || (hops === 0 && !/(^|\/)claude\.md$/i.test(path))) return;
    followed.add(path);
    for (const name of imports.slice(0, MAX_FILES)) {
      const target = posix.join(posix.dirname(path), name);
      if (followed.size >= MAX_FILES) return reader.note(path, `Only ${MAX_FILES} imports are followed.`);
      if (/^(\/|~\/)/.test(name) || /^(\.\.|~)(\/|$)/.test(target)) {
        reader.note(path, `@${name} is not followed: only relative imports inside the workspace are.`);
      } else await visit(target, hops + 1);
    }
  }
  for (const path of paths) await visit(path, 0);
  return [...guides.values()];
}
