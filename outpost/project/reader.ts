import { createHash } from "node:crypto";
import { readdirSync, type Stats } from "node:fs";
import { messageOf } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { ProjectContext } from "../../domain/project/context.ts";
import { clip } from "../../domain/text.ts";
import { pacer } from "../pace.ts";
import { absoluteOf, permittedPath, statAt } from "./asset-files.ts";

export const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 24);

export type Cache = Map<string, { stats: Stats; value: unknown }>;

export const unchanged = (a: Stats, b: Stats) =>
  a.ino === b.ino && a.size === b.size && a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs;

/** A second change within one tick of the file system's clock, which may be two seconds, leaves the same times. */
export const settled = ({ ctimeMs }: Stats) => Date.now() - ctimeMs > (ctimeMs % 1000 === 0 ? 2000 : 20);

/** One look at a workspace's assets. What fails is noted in `problems`, and the rest goes on. */
export class Reader {
  readonly problems: ProjectContext["problems"] = [];
  /** What this look has used, to be the next one's `previous`. */
  readonly cache: Cache = new Map();
  readonly #pace = pacer();

  constructor(
    readonly root: string,
    readonly home: string,
    private readonly previous?: Cache,
  ) {}

  note(path: string, message: string): void {
    this.problems.push({ path, message: clip(message, 500) });
  }

  /** What `compute` makes of the entry at `path`. It is asked again only when that entry has changed. */
  async load<T>(use: string, path: string, compute: (stats: Stats) => T | Promise<T>): Promise<T | undefined> {
    try {
      const stats = statAt(absoluteOf(this.root, path));
      if (!stats) return undefined;
      const key = `${use}:${path}`;
      const known = this.previous?.get(key);
      if (known && unchanged(known.stats, stats)) {
        this.cache.set(key, known);
        return known.value as T;
      }
      const keep = settled(stats);
      const value = await compute(stats);
      if (keep) this.cache.set(key, { stats, value });
      await this.#pace();
      return value;
    } catch (error) {
      this.note(path, messageOf(error));
      return undefined;
    }
  }

  #list(folder: string) {
    return this.load("list", folder, (stats) => {
      if (!stats.isDirectory()) return undefined;
      const real = permittedPath(this.root, this.home, folder);
      const entries = readdirSync(real, { withFileTypes: true });
      return { real, entries: entries.sort((a, b) => (a.name < b.name ? -1 : 1)) };
    });
  }

  /** The files under `top` that match `name`, nearest first. With `onePerFolder`, a match ends its branch. */
  async find(top: string, name: RegExp, onePerFolder = false): Promise<string[]> {
    const found: string[] = [];
    const visited = new Set<string>();
    const folders = [top];
    for (const folder of folders) {
      const listing = await this.#list(folder);
      if (!listing || visited.has(listing.real)) continue;
      visited.add(listing.real);
      const entries = listing.entries.filter((entry) => !/^(\.|node_modules$)/.test(entry.name));
      const ends = onePerFolder && folder !== top && entries.some((entry) => name.test(entry.name));
      for (const entry of entries) {
        if (found.length + folders.length > LIMITS.assetEntries) {
          this.note(top, `Only its first ${LIMITS.assetEntries} files and folders were looked at.`);
          return found;
        }
        if (!entry.isDirectory() && name.test(entry.name)) found.push(`${folder}/${entry.name}`);
        else if (!ends && !entry.isFile()) folders.push(`${folder}/${entry.name}`);
      }
    }
    return found;
  }

  /** A file at the top of the workspace, in the letter case that it was saved in. */
  async savedName(name: string): Promise<string | undefined> {
    const names = await this.load(name, ".", () =>
      readdirSync(this.root).filter((each) => each.toLowerCase() === name.toLowerCase()),
    );
    return names?.includes(name) ? name : names?.[0];
  }
}
