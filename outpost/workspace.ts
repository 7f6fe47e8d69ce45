import { realpathSync, statSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { isAbsolute, join } from "node:path";
import { AnimaError, hasCode, messageOf } from "../domain/errors.ts";
import { isWithin } from "./sandbox.ts";

export const expandHome = (path: string): string => (/^~(\/|$)/.test(path) ? join(homedir(), path.slice(1)) : path);

/** The real path of a folder that must exist. */
export function realFolder(given: string): string {
  const path = expandHome(given);
  if (!isAbsolute(path)) throw new AnimaError("BAD_INPUT", `"${given}" is not an absolute path.`);
  try {
    const real = realpathSync.native(path);
    if (statSync(real).isDirectory()) return real;
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw new AnimaError("BAD_INPUT", `Cannot open ${path}: ${messageOf(error)}`);
    throw new AnimaError("NOT_FOUND", `The folder ${path} does not exist on ${hostname()}. Was it moved or renamed?`);
  }
  throw new AnimaError("BAD_INPUT", `${path} is not a folder.`);
}

/** The real path of a workspace that exists and is allowed. `home` and `roots` are real paths; no roots, no limit. */
export function workspaceRoot(given: string, home: string, roots: readonly string[]): string {
  const root = realFolder(given);
  if (isWithin(home, root)) throw new AnimaError("FORBIDDEN", `${root} is in Anima's own folder.`);
  if (roots.length > 0 && !roots.some((allowed) => isWithin(allowed, root))) {
    throw new AnimaError("FORBIDDEN", `${root} is outside this outpost's --root folders: ${roots.join(", ")}.`);
  }
  return root;
}
