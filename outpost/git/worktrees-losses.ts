import { hash } from "node:crypto";
import { join } from "node:path";
import { AnimaError } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { Worktree, WorktreeLosses } from "../../domain/outpost/worktrees.ts";
import { clip } from "../../domain/text.ts";
import { entryAt } from "../sandbox.ts";
import { git } from "./run.ts";

/** All that git printed, or its own words as an error. */
export async function gitText(cwd: string, args: string[], signal: AbortSignal): Promise<string> {
  const { code, stdout, stderr, cut } = await git(cwd, args, { signal, maxBytes: 64 * 1024 * 1024 });
  if (code !== 0) throw new AnimaError("BAD_INPUT", `git failed in ${cwd}: ${stderr.trim() || `exit code ${code}`}`);
  if (cut) throw new AnimaError("BAD_INPUT", `${cwd} has too many files to list. Use "git worktree remove".`);
  return stdout.toString();
}

const split = (text: string, separator: string) => text.split(separator).filter(Boolean);

/** As git's two status letters, a space and the path. */
async function changedFiles(path: string, signal: AbortSignal): Promise<string[]> {
  const everything = ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=none"];
  const [status, index] = await Promise.all([
    gitText(path, ["status", "--porcelain", "-z", "--no-renames", ...everything], signal),
    gitText(path, ["ls-files", "-v", "-z"], signal),
  ]);
  // Status says nothing of a file marked assume-unchanged or skip-worktree, so it counts as changed.
  const unwatched = split(index, "\0").filter((line) => /^[a-zS]/.test(line) && entryAt(join(path, line.slice(2))));
  return [...split(status, "\0"), ...unwatched.map((line) => ` M ${line.slice(2)}`)];
}

async function ownCommits({ path, gitDir, branch }: Worktree, signal: AbortSignal) {
  const ask = (...args: string[]) => gitText(gitDir, [`--git-dir=${gitDir}`, ...args], signal);
  // HEAD may be detached, and the repository keeps it even when the folder has been deleted.
  const [, entry] = (await ask("worktree", "list", "--porcelain")).split(`worktree ${path}\nHEAD `);
  const head = entry?.split("\n", 1) ?? [];
  const log = ["log", "--no-show-signature", "--no-color", "--format=%h %s"];
  const tips = ["--ignore-missing", `refs/heads/${branch}`, ...head];
  // Pushing the branch does not merge it, and the remote may have dropped it since.
  const others = [`--exclude=${branch}`, "--branches", `--exclude=*/${branch}`, "--remotes"];
  const elsewhere = ["--not", ...others, "main-worktree/HEAD", "--"];
  const own = await ask(...log, ...tips, ...elsewhere);
  if (!entryAt(join(path, ".gitmodules"))) return split(own, "\n");
  // A worktree has its own copy of each submodule's repository, which goes with it.
  const each = ["submodule", "--quiet", "foreach", "--recursive", "git", ...log, "--all", "--not", "--remotes"];
  return split(own + (await gitText(path, each, signal)), "\n");
}

const listed = (all: string[]) => ({
  count: all.length,
  items: all.slice(0, LIMITS.worktreeLossesListed).map((item) => clip(item, 500)),
});

export async function findLosses(worktree: Worktree, signal: AbortSignal): Promise<WorktreeLosses> {
  const { path } = worktree;
  const present = entryAt(path) !== undefined;
  // Git would answer for whichever repository is further up.
  if (present && !entryAt(join(path, ".git"))) throw new AnimaError("BAD_INPUT", `${path} is no longer a worktree.`);
  const [files, commits] = await Promise.all([present ? changedFiles(path, signal) : [], ownCommits(worktree, signal)]);
  const named = (status: RegExp) => files.filter((line) => status.test(line)).map((line) => line.slice(3));
  // A file that is edited again keeps its status, but is no longer what the user agreed to lose.
  const stamps = named(/^[^!]/).map((name) => {
    const entry = entryAt(join(path, name));
    return [entry?.size, entry?.ctimeMs];
  });
  const state = JSON.stringify([path, files, stamps, commits]);
  return {
    uncommitted: listed(named(/^[^?!]/)),
    untracked: listed(named(/^\?/)),
    ignored: listed(named(/^!/)),
    commits: listed(commits),
    confirmation: files.length + commits.length > 0 ? hash("sha256", state).slice(0, 12) : null,
  };
}
