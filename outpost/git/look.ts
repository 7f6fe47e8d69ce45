import { AnimaError } from "../../domain/errors.ts";
import { gitSaid } from "../../domain/git/output.ts";
import { type GitOptions, type GitResult, git } from "./run.ts";

const TIMEOUT_MS = 60_000;
const NO_PROGRAMS = ["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"];
/** A partial clone would fetch what it lacks, through whatever transport the repository names. */
const ENV = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "", ANIMA_GIT_OFF: "" };

/** `--literal-pathspecs` would reach the hooks through their environment, and break their own patterns. */
export const literal = (path: string): string => `:(literal)${path}`;

/** Git without hooks, file system monitor or network. A command that reads files also needs `withoutFilters`. */
export const look = (root: string, args: string[], options?: GitOptions) =>
  git(root, [...NO_PROGRAMS, ...args], { signal: AbortSignal.timeout(TIMEOUT_MS), env: ENV, ...options });

/** Throws what git said, if it failed. */
export function textOf({ code, stdout, stderr }: GitResult): string {
  if (code !== 0) throw new AnimaError("CONFLICT", gitSaid(stderr) || `git ended with status ${code}.`);
  return stdout.toString().replace(/\n$/, "");
}

export const read = async (root: string, args: string[], options?: GitOptions): Promise<string> =>
  textOf(await look(root, args, options));

/** Options for `look` that turn off the filters of the repository's own config. The user's, such as LFS, stay on. */
export async function withoutFilters(root: string): Promise<string[]> {
  const keys = "^(filter|lfs\\.extension)\\.";
  const found = await look(root, ["config", "-z", "--show-scope", "--name-only", "--get-regexp", keys]);
  if (found.code === 1) return [];
  const drivers = new Set<string>();
  for (const [, scope, key = ""] of textOf(found).matchAll(/([^\0]*)\0([^\0]*)\0/g)) {
    if (scope === "system" || scope === "global") continue;
    if (key.includes("\uFFFD")) throw new AnimaError("CONFLICT", "A filter's name in git's config is not UTF-8.");
    // The LFS filter would run the repository's extensions.
    drivers.add(key.startsWith("lfs.") ? "filter.lfs" : key.slice(0, key.lastIndexOf(".")));
  }
  // Unlike `-c`, this takes a name with `=` in it.
  return [...drivers].flatMap((driver) =>
    ["clean", "smudge", "process", "required"].map((key) => `--config-env=${driver}.${key}=ANIMA_GIT_OFF`),
  );
}
