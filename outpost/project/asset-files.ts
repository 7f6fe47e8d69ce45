import { readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { LIMITS } from "../../domain/limits.ts";
import { errorCode, homeTest, isSecret, isWithin, relativeTo } from "../sandbox.ts";

export const USER_FOLDER = "~/.agents";

/** An asset's path is relative to the workspace, or starts with `~/`. */
export const absoluteOf = (root: string, path: string): string =>
  path.startsWith("~/") ? join(homedir(), path.slice(2)) : join(root, path);

/** What a path leads to, through any links. */
export function statAt(absolute: string): Stats | undefined {
  try {
    return statSync(absolute, { throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** The real path of something that exists, if a repository may have it read. Otherwise it throws the reason. */
export function permittedPath(root: string, home: string, path: string): string {
  const own = path.startsWith("~/");
  const fence = own ? realpathSync.native(absoluteOf(root, USER_FOLDER)) : root;
  const real = realpathSync.native(absoluteOf(root, path));
  if (!isWithin(fence, real)) throw new Error(`Not read: it leads outside ${own ? USER_FOLDER : "the workspace"}.`);
  if (homeTest({ home })(real)) throw new Error("Not read: it is Anima's own data.");
  // A remote's address in `.git/config` may hold a token.
  if (isSecret(real) || /(^|\/)\.git\//i.test(relativeTo(fence, real))) {
    throw new Error("Not read: it may hold secrets.");
  }
  return real;
}

/** A small text file without BOM or CRLF, or `undefined` when there is none. What it throws names the cause. */
export function readAsset(root: string, home: string, path: string): string | undefined {
  const stats = statAt(absoluteOf(root, path));
  if (!stats) return undefined;
  const real = permittedPath(root, home, path);
  if (!stats.isFile()) throw new Error("Not read: it is not a regular file.");
  if (stats.size > LIMITS.assetBytes) throw new Error(`Not read: it is larger than ${LIMITS.assetBytes / 1024} KiB.`);
  const text = new TextDecoder().decode(readFileSync(real));
  if (text.includes("\0")) throw new Error("Not read: it is UTF-16 or binary. Save it as UTF-8.");
  return text.replace(/\r\n?/g, "\n");
}
