import { randomBytes } from "node:crypto";
import { mkdir, rm, rmdir } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { AnimaError } from "../../domain/errors.ts";
import type { RequestParams } from "../../domain/outpost/protocol.ts";
import { WORKTREES_FOLDER, type Worktree } from "../../domain/outpost/worktrees.ts";
import { repositoryTop } from "../files/ignores.ts";
import { entryAt, isWithin, realPath } from "../sandbox.ts";
import { realFolder, workspaceRoot } from "../workspace.ts";
import { assertNoneIn } from "./review.ts";
import { git } from "./run.ts";
import { findLosses, gitText } from "./worktrees-losses.ts";

/** Real paths. No roots, no limit. */
export interface Bounds {
  home: string;
  roots: readonly string[];
}

/** Leaves time to clean up before the Habitat stops waiting. */
const deadline = () => AbortSignal.timeout(100_000);
const queues = new Map<string, Promise<unknown>>();

/** Git trips over another's half-made worktree, and two removals could each count on the other's branch. */
function inTurn<T>(gitDir: string, work: () => Promise<T>): Promise<T> {
  const result = (queues.get(gitDir) ?? Promise.resolve()).then(work, work);
  queues.set(gitDir, result);
  return result.finally(() => queues.get(gitDir) === result && queues.delete(gitDir));
}

const allows = ({ home, roots }: Bounds, path: string) =>
  !isWithin(home, path) && (roots.length === 0 || roots.some((root) => isWithin(root, path)));

function chooseFolder(bounds: Bounds, top: string): string {
  const { XDG_DATA_HOME: data = "" } = process.env;
  const usual = join(isAbsolute(data) ? data : join(homedir(), ".local", "share"), WORKTREES_FOLDER);
  const others = (bounds.roots.length > 0 ? bounds.roots : [dirname(top)]).map((parent) =>
    join(parent, `.${WORKTREES_FOLDER}`),
  );
  const folder = [usual, ...others]
    .map((path) => join(realPath(dirname(path)), basename(path)))
    .find((path) => !entryAt(path)?.isSymbolicLink() && allows(bounds, path) && !isWithin(top, path));
  if (folder) return folder;
  throw new AnimaError("FORBIDDEN", `A worktree needs a folder outside ${top}. Give anima-probe another --root.`);
}

const inRepository = (gitDir: string, ...args: string[]) => git(gitDir, [`--git-dir=${gitDir}`, ...args]);

async function dropBranchAndFolder({ gitDir, branch, path }: Worktree): Promise<void> {
  // Git refuses if the branch is checked out somewhere else, and it should then stay.
  await inRepository(gitDir, "branch", "-D", branch);
  await rmdir(dirname(path)).catch(() => {});
}

export async function createWorktree(bounds: Bounds, given: string) {
  const signal = deadline();
  const checkout = workspaceRoot(given, bounds.home, bounds.roots);
  const top = repositoryTop(checkout);
  if (!top) throw new AnimaError("BAD_INPUT", `${checkout} is not in a git repository, which a worktree needs.`);
  // A worktree is a copy of the whole repository.
  workspaceRoot(top, bounds.home, bounds.roots);
  const gitDir = realFolder(resolve(top, (await gitText(top, ["rev-parse", "--git-common-dir"], signal)).slice(0, -1)));
  const head = await git(top, ["rev-parse", "--verify", "--quiet", "HEAD^{commit}"], { signal });
  if (head.code !== 0) throw new AnimaError("BAD_INPUT", `${top} has no commit yet. A worktree starts from one.`);
  const name = randomBytes(4).toString("hex");
  const path = join(chooseFolder(bounds, top), name, basename(top));
  // Git cannot have both a branch `anima` and branches below it.
  const taken = await git(top, ["show-ref", "--verify", "--quiet", "refs/heads/anima"], { signal });
  const worktree = { branch: `anima${taken.code === 0 ? "-" : "/"}${name}`, path, checkout, gitDir };
  return inTurn(gitDir, async () => {
    await mkdir(dirname(dirname(path)), { recursive: true, mode: 0o700 });
    await mkdir(dirname(path));
    try {
      const commit = head.stdout.toString().trim();
      await gitText(top, ["worktree", "add", "--quiet", "-b", worktree.branch, path, commit], signal);
      // HEAD may lack the folder, or have a link in its place.
      const root = realPath(join(path, relative(top, checkout)));
      if (!isWithin(path, root)) throw new AnimaError("BAD_INPUT", `In HEAD, ${checkout} links out of the repository.`);
      await mkdir(root, { recursive: true });
      return { root, worktree };
    } catch (error) {
      await rm(path, { recursive: true, force: true });
      // Twice, because git locks a worktree while it makes it.
      await inRepository(gitDir, "worktree", "remove", "--force", "--force", path);
      await dropBranchAndFolder(worktree);
      if (!signal.aborted) throw error;
      throw new AnimaError("BAD_INPUT", "Git took too long to make the worktree. Is a post-checkout hook waiting?");
    }
  });
}

/** An imported conversation can name any folder and any branch. */
function assertOwn(bounds: Bounds, { path, branch }: Worktree): void {
  const name = /^anima[/-]([0-9a-f]{8})$/.exec(branch)?.[1];
  const isOwn = dirname(dirname(path)).endsWith(WORKTREES_FOLDER) && name === basename(dirname(path));
  if (!isOwn || realPath(path) !== path || !allows(bounds, path)) {
    throw new AnimaError("FORBIDDEN", `${path} is not a worktree that this outpost may remove.`);
  }
}

export function worktreeLosses(bounds: Bounds, worktree: Worktree) {
  assertOwn(bounds, worktree);
  return findLosses(worktree, deadline());
}

/** `vacate` ends what still runs in it. */
export function removeWorktree(
  bounds: Bounds,
  params: RequestParams<"removeWorktree">,
  vacate: () => Promise<unknown>,
) {
  const { worktree, confirmation } = params;
  const { gitDir, path } = worktree;
  async function confirmed() {
    const losses = await worktreeLosses(bounds, worktree);
    assertNoneIn(path);
    if (losses.confirmation === null || losses.confirmation === confirmation) return losses;
    const why = confirmation ? "has changed since that list was made" : "has work that would be lost";
    throw new AnimaError("CONFLICT", `The worktree ${why}. Review it and confirm; nothing was removed.`);
  }
  return inTurn(gitDir, async () => {
    await confirmed();
    await vacate();
    // A program may save something as it ends.
    const losses = await confirmed();
    const { code, stderr } = await inRepository(gitDir, "worktree", "remove", "--force", path);
    // The user may have removed it with git already.
    if (code !== 0 && entryAt(path)) throw new AnimaError("CONFLICT", stderr.trim());
    await dropBranchAndFolder(worktree);
    return losses;
  });
}
