import { publicUrlOf } from "../config.ts";
import schema from "./habitat.graphql";
import { type ApiPart, anyone, viewer } from "./resolver.ts";

export const habitat: ApiPart = {
  schema,
  resolvers: {
    Query: {
      habitat: anyone((_, caller) => ({
        id: caller.habitat.id,
        tokenName: caller.principal.name,
        role: caller.principal.role,
        publicUrl: () => publicUrlOf(caller.habitat.config()),
      })),
      models: viewer((_, caller) => caller.habitat.models.list()),
    },
  },
};
