import { mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { AnimaError, hasCode, messageOf } from "../../domain/errors.ts";
import { parseJsonc } from "../../domain/jsonc.ts";
import type { ProjectIdentity } from "../../domain/project/context.ts";
import { PROJECT_FILE, projectFile } from "../../domain/project/stable-key.ts";
import { repositoryTop } from "../files/ignores.ts";
import { entryAt, isSecret, isWithin, relativeTo, resolvePath } from "../sandbox.ts";
import { originKeyOf } from "./identity-origin.ts";

const MAX_FILE_BYTES = 64 * 1024;

/** The nearest folder that has the file, from the workspace up to the top of its repository. */
function pinnedFolder(root: string, top: string): string | undefined {
  for (let folder = root; ; folder = dirname(folder)) {
    if (entryAt(join(folder, PROJECT_FILE))) return folder;
    if (folder === top || folder === dirname(folder)) return undefined;
  }
}

function readPin(root: string, top: string) {
  const folder = pinnedFolder(root, top);
  if (!folder) return undefined;
  const name = relativeTo(root, join(folder, PROJECT_FILE));
  const path = realpathSync.native(join(folder, PROJECT_FILE));
  const stats = statSync(path);
  if (!isWithin(top, path) || (path !== join(folder, PROJECT_FILE) && isSecret(path))) {
    throw new AnimaError("BAD_INPUT", `${name} is a link to a secret, or to a file outside the project.`);
  }
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES) {
    throw new AnimaError("BAD_INPUT", `${name} must be a file of at most ${MAX_FILE_BYTES / 1024} KiB.`);
  }
  const text = new TextDecoder().decode(readFileSync(path));
  if (text.includes("\uFFFD")) throw new AnimaError("BAD_INPUT", `${name} is not UTF-8 text. Save it as UTF-8.`);
  return parseJsonc(text, projectFile, name);
}

/** `root` is a real path. A broken file gives no key: the origin's could be another project's. */
export async function readIdentity(root: string): Promise<ProjectIdentity> {
  const top = repositoryTop(root);
  const originKey = top ? await originKeyOf(top) : null;
  try {
    const pin = readPin(root, top ?? root);
    if (!pin) return { stableKey: originKey, pinned: false, originKey };
    const name = pin.display_name ? { displayName: pin.display_name } : {};
    return { stableKey: pin.stable_key, pinned: true, originKey, ...name };
  } catch (error) {
    const cause = error instanceof AnimaError ? error.message : `Cannot read ${PROJECT_FILE}: ${messageOf(error)}`;
    return {
      stableKey: null,
      pinned: false,
      originKey,
      problem: `${cause}\nThe project has no notes until it is fixed.`,
    };
  }
}

export function pinKey(place: { root: string; home: string }, stableKey: string, displayName?: string): null {
  const content = { version: 1, stable_key: stableKey, display_name: displayName?.trim() || undefined };
  const checked = parseJsonc(JSON.stringify(content), projectFile, PROJECT_FILE);
  const { absolute } = resolvePath({ ...place, mode: "ask", approved: [] }, PROJECT_FILE, "write", { follow: false });
  mkdirSync(dirname(absolute), { recursive: true });
  try {
    writeFileSync(absolute, `${JSON.stringify(checked, null, 2)}\n`, { flag: "wx" });
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw error;
    throw new AnimaError("CONFLICT", `${PROJECT_FILE} exists already. Edit it to change the key.`);
  }
  return null;
}
