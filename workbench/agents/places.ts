import type { OutpostSummary } from "../../client/api/operations.ts";

/** The outposts' known workspaces, latest first. */
export const knownPlaces = (outposts: readonly OutpostSummary[]) =>
  outposts
    .flatMap(({ instanceId, hostname, workspaces }) =>
      workspaces.map(({ root, usedAt }) => ({
        key: `${instanceId}:${root}`,
        outpostInstanceId: instanceId,
        workspaceRoot: root,
        hostname,
        usedAt,
      })),
    )
    .sort((a, b) => b.usedAt.localeCompare(a.usedAt));
