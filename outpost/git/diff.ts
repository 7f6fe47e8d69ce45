import { readlinkSync } from "node:fs";
import { join } from "node:path";
import { AnimaError } from "../../domain/errors.ts";
import { gitSaid } from "../../domain/git/output.ts";
import type { GitDiff, GitFile, GitStatus } from "../../domain/git/types.ts";
import { LIMITS } from "../../domain/limits.ts";
import { clip } from "../../domain/text.ts";
import { entryAt } from "../sandbox.ts";
import { literal, look, read, withoutFilters } from "./look.ts";
import { namesOf, type Place, pick, readStatus } from "./status.ts";

const NOTHING: GitDiff = { hunks: "", cut: false, withheld: null };
const SETTINGS = ["-c", `core.bigFileThreshold=${LIMITS.editedFileBytes}`, "-c", "diff.suppressBlankEmpty=false"];
const PLAIN = [
  "--patch",
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--submodule=short",
  "--ignore-submodules=dirty",
];
const DIGEST = { names: 200, files: 40, fileBytes: 6000, length: 24_000, subjects: 10 };

async function diffOf(root: string, status: GitStatus, file: GitFile, maxBytes: number): Promise<GitDiff> {
  const names = namesOf(file);
  const inside = (other: GitFile) => names.some((name) => namesOf(other).some((path) => path.startsWith(`${name}/`)));
  let args: string[];
  if (file.unstaged === "untracked" && !file.staged) {
    const absolute = join(root, file.path);
    const entry = entryAt(absolute);
    if (entry?.isSymbolicLink()) return { ...NOTHING, hunks: `@@ -0,0 +1 @@\n+${readlinkSync(absolute)}\n` };
    if (!entry?.isFile()) return NOTHING;
    args = ["diff", "--no-index", ...PLAIN, "--", "/dev/null", `./${file.path}`];
  } else {
    // Where a folder has the file's name, the diff would take in that folder's files.
    if (status.files.some(inside)) return NOTHING;
    const base = status.head ?? (await read(root, ["hash-object", "-t", "tree", "--stdin"]));
    // `git diff` would lock the index to refresh it, whatever GIT_OPTIONAL_LOCKS says.
    args = ["diff-index", "--find-renames", ...PLAIN, base, "--", ...names.map(literal)];
  }
  const { code, stdout, stderr, cut } = await look(root, [...(await withoutFilters(root)), ...SETTINGS, ...args], {
    maxBytes,
  });
  if (code > 1) throw new AnimaError("CONFLICT", gitSaid(stderr));
  const lastLine = cut ? stdout.lastIndexOf("\n") + 1 : 0;
  // A cut falls between lines, unless that would drop most of what was read.
  const text = stdout.subarray(0, lastLine > maxBytes / 2 ? lastLine : undefined).toString();
  const hunks = text
    .split(/(?<=\n)(?=diff --git )/)
    .map((section) => (section.includes("\n@@ ") ? section.slice(section.indexOf("\n@@ ") + 1) : ""))
    .join("");
  return { hunks, cut, withheld: !hunks && text.includes("\nBinary files ") ? "binary" : null };
}

export async function readDiff(
  place: Place,
  wanted: { path: string; from?: string; showSecrets: boolean },
): Promise<GitDiff> {
  const status = await readStatus(place, namesOf(wanted));
  const file = status.files.find(({ path }) => path === wanted.path);
  if (!file) return NOTHING;
  if (!wanted.showSecrets && file.secret) return { ...NOTHING, withheld: "secret" };
  return diffOf(place.root, status, file, LIMITS.gitDiffBytes);
}

/** Recent subjects, the files' names, and the start of each diff. No secret file's content, in any mode. */
export async function digest(place: Place, paths: string[]): Promise<string> {
  const { root } = place;
  const status = await readStatus(place);
  const files = pick(status, paths);
  const log = ["log", "--no-show-signature", "--no-merges", "--format=%s", `-${DIGEST.subjects}`];
  const subjects = status.head ? await read(root, log, { maxBytes: 2000 }) : "(none)";
  const names = files
    .slice(0, DIGEST.names)
    .map(({ path, from, staged, unstaged }) => `${staged ?? unstaged}: ${from ? `${from} -> ` : ""}${path}`);
  let diffs = "";
  for (const file of files.filter((file) => !file.secret).slice(0, DIGEST.files)) {
    if (diffs.length >= DIGEST.length) break;
    const { hunks, cut } = await diffOf(root, status, file, DIGEST.fileBytes);
    if (hunks) diffs += `\n--- ${file.path}\n${hunks}${cut ? "\n[cut]\n" : ""}`;
  }
  const list = clip(names.join("\n"), DIGEST.length / 2);
  return `Recent subjects:\n${subjects}\n\nFiles (${files.length}):\n${list}\n${clip(diffs, DIGEST.length)}`;
}
