import { existsSync } from "node:fs";
import { join } from "node:path";
import { AnimaError } from "../../domain/errors.ts";
import type { GitChange, GitFile, GitStatus } from "../../domain/git/types.ts";
import { LIMITS } from "../../domain/limits.ts";
import { homeTest, isSecret, type Sandbox } from "../sandbox.ts";
import { literal, look, read, textOf, withoutFilters } from "./look.ts";

export type Place = Pick<Sandbox, "root" | "home">;

const STATUS_BYTES = 4 * 1024 * 1024;

const UNFINISHED = Object.entries({
  "rebase-merge": "rebase",
  "rebase-apply/applying": "git am",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
});

const CHANGES: Record<string, GitChange> = { A: "added", M: "modified", T: "modified", D: "deleted", R: "renamed" };
/** How many fields precede the path, for each kind of record in porcelain version 2. */
const FIELDS: Record<string, number> = { 1: 8, 2: 9, u: 10, "?": 1 };

function parse(output: string, prefix: string) {
  const headers = new Map<string, string>();
  const files = new Map<string, GitFile>();
  // What follows the last NUL is nothing, or a record that was cut.
  const records = output.split("\0").slice(0, -1).values();
  for (const record of records) {
    const fields = record.split(" ");
    const [kind = "", code = ""] = fields;
    if (kind === "#") {
      headers.set(code, fields.slice(2).join(" "));
      continue;
    }
    const fromTop = fields.slice(FIELDS[kind]).join(" ");
    const from: string | undefined = kind === "2" ? records.next().value : undefined;
    if (!fromTop.startsWith(prefix)) continue;
    const path = fromTop.slice(prefix.length);
    const file: GitFile = files.get(path) ?? { path, staged: null, unstaged: null, secret: false };
    if (kind === "?" || kind === "u") file.unstaged = kind === "?" ? "untracked" : "conflicted";
    else [file.staged, file.unstaged] = [CHANGES[code.charAt(0)] ?? null, CHANGES[code.charAt(1)] ?? null];
    if (from?.startsWith(prefix)) file.from = from.slice(prefix.length);
    files.set(path, file);
  }
  return { headers, files: [...files.values()] };
}

/** Of the workspace's own folder, even where the repository is larger; or only of `paths`. */
export async function readStatus(place: Place, paths?: string[]): Promise<GitStatus> {
  const { root } = place;
  const flags = ["--porcelain=v2", "-z", "--branch", "--ahead-behind", "--untracked-files=all"];
  // Looking into a submodule's files would run that repository's filters, and they cannot be committed from here.
  flags.push("--ignore-submodules=dirty");
  const args = ["-c", "status.renames=true", "status", ...flags, "--", ...(paths?.map(literal) ?? ["."])];
  const [gitDir, prefix, output] = await Promise.all([
    read(root, ["rev-parse", "--absolute-git-dir"]),
    read(root, ["rev-parse", "--show-prefix"]),
    withoutFilters(root).then((off) => look(root, [...off, ...args], { maxBytes: STATUS_BYTES })),
  ]);
  const { headers, files } = parse(textOf(output), prefix);
  const header = (name: string, none?: string) => {
    const value = headers.get(`branch.${name}`);
    return value === undefined || value === none ? null : value;
  };
  const [ahead = null, behind = null] = header("ab")?.match(/\d+/g)?.map(Number) ?? [];
  const isHome = homeTest(place);
  const own = files.filter(({ path }) => !isHome(join(root, path)));
  return {
    branch: header("head", "(detached)"),
    head: header("oid", "(initial)"),
    upstream: header("upstream"),
    ahead,
    behind,
    unfinished: UNFINISHED.find(([name]) => existsSync(join(gitDir, name)))?.[1] ?? null,
    files: own
      .slice(0, LIMITS.gitFiles)
      .map((file) => ({ ...file, secret: namesOf(file).some((name) => isSecret(join(root, name))) })),
    cut: own.length > LIMITS.gitFiles || output.cut,
  };
}

/** Only what the status lists can be picked, so a path is never a folder, a pattern or an ignored file. */
export function pick({ files }: GitStatus, paths: string[]): GitFile[] {
  const byPath = new Map(files.map((file) => [file.path, file]));
  return [...new Set(paths)].map((path) => {
    const file = byPath.get(path);
    if (!file) throw new AnimaError("CONFLICT", `${path} is not among the changed files. Refresh, and pick again.`);
    return file;
  });
}

export const namesOf = ({ path, from }: Pick<GitFile, "path" | "from">): string[] => (from ? [path, from] : [path]);

/** The paths where a file has become a folder or the reverse, and those below them: git cannot name just one. */
export function swapped({ files }: GitStatus): Set<string> {
  const names = new Set(files.flatMap(namesOf));
  const found = new Set<string>();
  for (const name of names) {
    for (let slash = name.indexOf("/"); slash >= 0; slash = name.indexOf("/", slash + 1)) {
      if (names.has(name.slice(0, slash))) found.add(name).add(name.slice(0, slash));
    }
  }
  return found;
}
