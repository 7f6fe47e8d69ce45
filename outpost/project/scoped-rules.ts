import { posix } from "node:path";
import { LIMITS } from "../../domain/limits.ts";
import type { Rule } from "../../domain/project/context.ts";
import { pacer } from "../pace.ts";
import type { Discovery } from "./discover.ts";
import { type RuleText, readGuides } from "./guides.ts";
import { Reader } from "./reader.ts";

const MAX_RULES_AT_ONCE = 100;
const matchers = new WeakMap<Rule, (path: string) => boolean>();

async function compile(rule: Rule) {
  const { default: picomatch } = await import("picomatch");
  const anyOf = (globs: string[]) => {
    const patterns = globs
      // Matching backtracks at every star, and the glob is the repository's.
      .filter((glob) => glob.length <= 500 && glob.split(/\*+/).length <= 7)
      .map((glob) => (/\/./.test(glob) ? glob.replace(/^\.?\//, "") : `**/${glob}`).replace(/\/$/, "/**"))
      .map((glob) => glob.replace(/[()]/g, "\\$&"));
    return picomatch(patterns.filter(Boolean), { dot: true, posix: true, nonegate: true });
  };
  const included = anyOf(rule.globs.filter((glob) => !glob.startsWith("!")));
  const excluded = anyOf(rule.globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
  const matches = (path: string) => included(path) && !excluded(path);
  matchers.set(rule, matches);
  return matches;
}

/** Outermost first, so that the nearest has the last word. A dependency's guide is not the project's. */
function guidePaths(file: string): string[] {
  const paths: string[] = [];
  let folder = ".";
  for (const name of file.split("/").slice(0, -1)) {
    if (name === "node_modules" || name === "~") break;
    folder = posix.join(folder, name);
    paths.push(`${folder}/AGENTS.md`, `${folder}/CLAUDE.md`);
  }
  return paths;
}

/** The rules and nested guides that cover `files`, other than the always-on ones and those `known`. */
export async function scopedRules(
  { root, home }: { root: string; home: string },
  { found }: Discovery,
  files: string[],
  known: readonly string[],
): Promise<RuleText[]> {
  const seen = new Set(known);
  const texts: RuleText[] = [];
  const pace = pacer();
  for (const { asset, id, content } of found.rule) {
    if (asset.always) seen.add(id);
    if (seen.has(id) || asset.globs.length === 0) continue;
    if (files.some(matchers.get(asset) ?? (await compile(asset).finally(pace))))
      texts.push({ id, path: asset.path, content });
  }
  texts.push(...(await readGuides(new Reader(root, home), files.flatMap(guidePaths))));
  let room: number = LIMITS.attachedRulesBytes;
  return texts
    .filter(({ id, content }) => content && !seen.has(id) && seen.add(id))
    .slice(0, MAX_RULES_AT_ONCE)
    .map((text) => {
      const size = Buffer.byteLength(text.content);
      if (size > room) return { ...text, content: "Too long to include here. Read it with file_read or skill_load." };
      room -= size;
      return text;
    });
}
