import { AnimaError } from "../../domain/errors.ts";
import { nameGlob } from "./browse.ts";
import { SEARCH_WORKSPACE, type WorkspaceRef } from "./composing.ts";
import type { HabitatConnection } from "./connection.ts";

export interface Mention {
  start: number;
  end: number;
  query: string;
}

/** The `@path`, or `@"path with spaces`, that ends at the caret. An e-mail address is none. */
export function mentionAt(text: string, caret: number): Mention | undefined {
  const match = /(?<![\w.@/+-])@(?:"([^"\n]*)|([^\s"]*))$/.exec(text.slice(Math.max(0, caret - 300), caret));
  return match ? { start: caret - match[0].length, end: caret, query: match[1] ?? match[2] ?? "" } : undefined;
}

export function insertMention(text: string, { start, end }: Mention, path: string): { text: string; caret: number } {
  const before = `${text.slice(0, start)}@${/[\s"]/.test(path) ? JSON.stringify(path) : path} `;
  return { text: before + text.slice(end).replace(/^ /, ""), caret: before.length };
}

const SHOWN = 20;
const SLICE_MS = 8;
const FRESH_MS = 15_000;

function hasInOrder(path: string, word: string): boolean {
  let at = 0;
  for (const character of word) {
    at = path.indexOf(character, at) + 1;
    if (at === 0) return false;
  }
  return true;
}

/** Best first. It pauses every few milliseconds, so that typing never waits for it. */
export async function rankPaths(paths: readonly string[], query: string, signal?: AbortSignal): Promise<string[]> {
  const words = query.toLowerCase().match(/\S+/g);
  if (!words) return paths.slice(0, SHOWN);
  const { default: fuzzysort } = await import("fuzzysort");
  const score = (target: string) => fuzzysort.single(query, fuzzysort.prepare(target))?.score ?? 0;
  const best: { path: string; score: number }[] = [];
  let pausedAt = performance.now();
  for (const path of paths) {
    // The clock is read for every path, since one that matches costs far more than the others.
    if (performance.now() - pausedAt >= SLICE_MS) {
      await new Promise((resume) => setTimeout(resume));
      pausedAt = performance.now();
    }
    if (signal?.aborted) break;
    const lower = path.toLowerCase();
    if (!words.every((word) => hasInOrder(lower, word))) continue;
    // A match in the file's own name counts twice.
    const total = score(path) + score(path.slice(path.lastIndexOf("/") + 1));
    const rank = best.findLastIndex((other) => other.score >= total) + 1;
    best.splice(rank, 0, { path, score: total });
    best.splice(SHOWN);
  }
  return best.map(({ path }) => path);
}

/** Searches one workspace's file names, from a listing that is fetched once for a run of keystrokes. */
export function fileFinder(habitat: HabitatConnection, workspace: WorkspaceRef) {
  async function list(args: object) {
    const { data, output } = (await habitat.request(SEARCH_WORKSPACE, { ...workspace, args })).searchWorkspace;
    if (!data) throw new AnimaError("BAD_INPUT", output);
    return data;
  }
  let listing: ReturnType<typeof list> | undefined;
  let usedAt = 0;
  return async (query: string, signal?: AbortSignal): Promise<string[]> => {
    if (!listing || Date.now() - usedAt > FRESH_MS) listing = list({ limit: 100_000 });
    usedAt = Date.now();
    const { paths, truncated } = await listing.catch((error) => {
      listing = undefined;
      throw error;
    });
    const ranked = await rankPaths(paths, query, signal);
    if (!truncated || !query || signal?.aborted) return ranked;
    // The listing has a size limit; what lies past it is found by name.
    const named = await list({ glob: nameGlob(query.slice(query.lastIndexOf("/") + 1)), limit: 2000 });
    return rankPaths([...new Set([...ranked, ...named.paths])], query, signal);
  };
}
