import type { OutpostSummary } from "../../client/api/operations.ts";

/** The outposts' known workspaces, latest first. Those over SSH come last: they go offline soon after being left. */
export const knownPlaces = (outposts: readonly OutpostSummary[]) =>
  outposts
    .flatMap(({ instanceId, hostname, workspaces, ssh }) =>
      workspaces.map(({ root, usedAt }) => ({
        key: `${instanceId}:${root}`,
        outpostInstanceId: instanceId,
        workspaceRoot: root,
        hostname,
        usedAt,
        overSsh: ssh !== null,
      })),
    )
    .sort((a, b) => Number(a.overSsh) - Number(b.overSsh) || b.usedAt.localeCompare(a.usedAt));

/** Never one over SSH: such a host is used only by choice. */
export const defaultPlace = (outposts: readonly OutpostSummary[]) =>
  knownPlaces(outposts.filter(({ online, ssh }) => online && !ssh)).at(0);
