import { join } from "node:path";
import { AnimaError } from "../../domain/errors.ts";
import { gitSaid, withoutCredentials } from "../../domain/git/output.ts";
import type { GitFile, GitOutcome, GitStatus } from "../../domain/git/types.ts";
import { clip } from "../../domain/text.ts";
import { entryAt } from "../sandbox.ts";
import { literal, look, read, textOf } from "./look.ts";
import { git } from "./run.ts";
import { namesOf, type Place, pick, readStatus, swapped } from "./status.ts";

const FROM_INPUT = ["--pathspec-from-file=-", "--pathspec-file-nul"];
const listed = (items: string[]) => ({ input: items.map((item) => `${item}\0`).join("") });

export function assertSettled({ unfinished }: GitStatus): void {
  if (unfinished) throw new AnimaError("CONFLICT", `A ${unfinished} is under way. Finish or abort it first.`);
}

function assertCommittable(root: string, status: GitStatus, files: GitFile[]): void {
  const tangled = swapped(status);
  for (const file of files) {
    const { path, staged, unstaged } = file;
    const obstacle =
      (unstaged === "conflicted" && "has a conflict. Resolve it, and mark it with git add") ||
      (path.endsWith("/") && "is a repository of its own. Add it as a submodule, or ignore it") ||
      (namesOf(file).some((name) => tangled.has(name)) &&
        "is where a file and a folder have changed places. Commit that in a terminal") ||
      // Committing by name takes the file from the disk, which would undo `git rm --cached`.
      (staged === "deleted" &&
        entryAt(join(root, path)) &&
        "is staged for removal but still on disk. Commit that in a terminal");
    if (obstacle) throw new AnimaError("CONFLICT", `${path} ${obstacle}.`);
  }
}

/** Commits the files as they are on disk. `--only` builds the commit in an index of its own, and drops it on failure. */
export async function commit(place: Place, paths: string[], message: string, signal: AbortSignal): Promise<GitOutcome> {
  const { root } = place;
  const status = await readStatus(place);
  assertSettled(status);
  const files = pick(status, paths);
  assertCommittable(root, status, files);
  // A new file under a renamed file's old name is a change of its own.
  const names = files.flatMap((file) => (file.from && entryAt(join(root, file.from)) ? file.path : namesOf(file)));
  const pathspecs = listed(names.map(literal));
  const untracked = files.filter(({ unstaged }) => unstaged === "untracked").map(({ path }) => path);
  const head = async () => (await look(root, ["rev-parse", "-q", "--verify", "HEAD"])).stdout.toString().trim() || null;

  // `--only` takes no file that the index does not know.
  if (untracked.length > 0) {
    textOf(await git(root, ["add", "--intent-to-add", ...FROM_INPUT], listed(untracked.map(literal))));
  }
  let made = false;
  let output = "";
  try {
    const args = ["commit", "--only", `--message=${message}`, ...FROM_INPUT];
    const { code, stdout, stderr } = await git(root, args, { ...pathspecs, signal });
    made = code === 0;
    output = gitSaid(stderr, stdout.toString());
  } catch (error) {
    // A post-commit hook can be stopped after the commit is made.
    made = signal.aborted && (await head()) !== status.head;
    if (!made) throw error;
  } finally {
    if (!made && untracked.length > 0) {
      await read(root, ["update-index", "--force-remove", "-z", "--stdin"], listed(untracked));
    }
  }
  if (!made) return { ok: false, summary: "The commit failed.", output };

  const changed = ["diff-tree", "-r", "-z", "--root", "--relative", "--name-only", "--no-commit-id", "HEAD"];
  const committed = (await read(root, changed)).split("\0").filter(Boolean);
  const picked = new Set(names);
  const staged = new Set(status.files.filter((file) => file.staged).flatMap(namesOf));
  // What a pre-commit hook reformats and adds reaches the commit, but not the real index.
  const behind = committed.filter((name) => picked.has(name) || !staged.has(name));
  if (behind.length > 0) await git(root, ["reset", "--quiet", ...FROM_INPUT], listed(behind.map(literal)));

  const latest = await read(root, ["log", "-1", "--no-show-signature", "--format=%h %s"]);
  const count = `${files.length} ${files.length === 1 ? "file" : "files"}`;
  const extra = committed.filter((name) => !picked.has(name));
  const added = extra.length > 0 ? ` (a hook added ${clip(extra.join(", "), 200)})` : "";
  const title = clip(withoutCredentials(latest), 200);
  return { ok: true, summary: `Committed ${count} on ${status.branch ?? "no branch"}: ${title}${added}`, output };
}
