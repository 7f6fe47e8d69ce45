import { COMMONS_AGENTS, COMMONS_SKILLS } from "../../commands/commons/catalogue.ts";
import schema from "./commons.graphql";
import { type ApiPart, viewer } from "./resolver.ts";

export const commons: ApiPart = {
  schema,
  resolvers: { Query: { builtIns: viewer(() => ({ skills: COMMONS_SKILLS, agents: COMMONS_AGENTS })) } },
};
