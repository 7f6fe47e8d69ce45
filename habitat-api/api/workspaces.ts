import type { OutpostView } from "../../projections/outposts.ts";
import { type ApiPart, operator } from "./resolver.ts";
import schema from "./workspaces.graphql";

export const workspaces: ApiPart = {
  schema,
  resolvers: {
    Outpost: { workspaces: ({ state }: OutpostView) => state.workspaces },
    Query: {
      outpostFolders: operator((args: { outpostInstanceId: string; path?: string | null }, { habitat }) =>
        habitat.links.request(args.outpostInstanceId, "listFolders", { path: args.path ?? null }),
      ),
    },
    Mutation: {
      forgetWorkspace: operator((args: { outpostInstanceId: string; workspaceRoot: string }, { habitat, principal }) =>
        habitat.outposts.use(args.outpostInstanceId, (outpost) => outpost.forget(principal.name, args.workspaceRoot)),
      ),
    },
  },
};
