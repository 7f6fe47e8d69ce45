import { AnimaError } from "../../domain/errors.ts";
import { ROLES } from "../tokens.ts";
import { type ApiPart, operator } from "./resolver.ts";
import schema from "./tokens.graphql";

export const tokens: ApiPart = {
  schema,
  resolvers: {
    Query: { tokens: operator((_, { habitat }) => habitat.tokens.list()) },
    Mutation: {
      createToken: operator((args: { role: string; name?: string | null }, { habitat }) => {
        const role = ROLES.find((known) => known === args.role);
        if (!role) throw new AnimaError("BAD_INPUT", `A token's role is one of ${ROLES.join(", ")}.`);
        return habitat.tokens.create(role, args.name?.trim() || undefined);
      }),
      revokeToken: operator(async ({ name }: { name: string }, { habitat }) => {
        if (await habitat.tokens.revoke(name)) return true;
        throw new AnimaError("NOT_FOUND", `There is no token named "${name}".`);
      }),
    },
  },
};
