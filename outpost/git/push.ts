import { AnimaError } from "../../domain/errors.ts";
import { gitSaid } from "../../domain/git/output.ts";
import type { GitOutcome } from "../../domain/git/types.ts";
import { assertSettled } from "./commit.ts";
import { look, read } from "./look.ts";
import { git } from "./run.ts";
import { type Place, readStatus } from "./status.ts";

async function onlyRemote(root: string, branch: string): Promise<string> {
  const remotes = (await read(root, ["remote"])).split("\n").filter(Boolean);
  const [first] = remotes;
  if (remotes.includes("origin")) return "origin";
  if (!first) throw new AnimaError("CONFLICT", "This repository has no remote. Add one with git remote add.");
  if (remotes.length === 1) return first;
  throw new AnimaError("CONFLICT", `There are several remotes, and none for ${branch}. Set remote.pushDefault.`);
}

/** Pushes the current branch and nothing else. */
export async function push(place: Place, signal: AbortSignal): Promise<GitOutcome> {
  const { root } = place;
  const status = await readStatus(place);
  const { branch, head } = status;
  assertSettled(status);
  if (!branch) throw new AnimaError("CONFLICT", "HEAD is detached. Switch to a branch first.");
  if (!head) throw new AnimaError("CONFLICT", "There is no commit to push yet.");
  const setting = async (key: string) => (await look(root, ["config", "--get", key])).stdout.toString().trim();
  const [pushRemote, pushDefault, tracked, merge, style] = await Promise.all(
    [
      `branch.${branch}.pushRemote`,
      "remote.pushDefault",
      `branch.${branch}.remote`,
      `branch.${branch}.merge`,
      "push.default",
    ].map(setting),
  );
  const remote = pushRemote || pushDefault || (tracked !== "." && tracked) || (await onlyRemote(root, branch));
  const source = `refs/heads/${branch}`;
  // A branch made from origin/main tracks main, and must not land there unless the user has told git so.
  const target = (remote === tracked && (style === "upstream" || style === "tracking") && merge) || source;
  // A refspec with both sides replaces the configured ones, and with them any `+`.
  const args = ["-c", `remote.${remote}.mirror=false`, "push", "--no-follow-tags", "--recurse-submodules=check"];
  // With git's default style, tracking another name only says where a branch came from: git refuses to push there.
  const borrowed = remote === tracked && merge !== source && (!style || style === "simple");
  if (!merge || borrowed) args.push("--set-upstream");
  const { code, stdout, stderr } = await git(root, [...args, "--", remote, `${source}:${target}`], { signal });
  const renamed = target === source ? "" : `/${target.replace(/^refs\/heads\//, "")}`;
  const route = gitSaid(`${branch} to ${remote}${renamed}`);
  const summary = code === 0 ? `Pushed ${route}.` : `The push of ${route} failed.`;
  return { ok: code === 0, summary, output: gitSaid(stdout.toString(), stderr) };
}
