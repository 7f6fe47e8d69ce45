import type { GitRequests } from "../../domain/git/types.ts";
import type { Place } from "./status.ts";

type Handlers = { [M in keyof GitRequests]: (params: GitRequests[M]["params"]) => Promise<GitRequests[M]["reply"]> };

let loaded: Promise<typeof import("./review.ts")> | undefined;
function review() {
  loaded ??= import("./review.ts");
  return loaded;
}

/** A commit that outlived its outpost would keep the index locked, and nobody could stop it. */
export const stopGitActions = async () => (await loaded)?.stopAll();

/** `placeOf` checks that a folder may be a workspace. */
export const gitRequests = (placeOf: (workspaceRoot: string) => Place): Handlers => ({
  gitStatus: async ({ workspaceRoot }) => (await review()).state(placeOf(workspaceRoot)),
  gitDiff: async ({ workspaceRoot, ...wanted }) => (await review()).readDiff(placeOf(workspaceRoot), wanted),
  gitDigest: async ({ workspaceRoot, paths }) => (await review()).digest(placeOf(workspaceRoot), paths),
  gitStart: async ({ workspaceRoot, id, action }) => (await review()).start(placeOf(workspaceRoot), id, action),
  gitWait: async ({ id }) => (await review()).wait(id),
  gitStop: async ({ workspaceRoot }) => (await review()).stop(placeOf(workspaceRoot)),
});
