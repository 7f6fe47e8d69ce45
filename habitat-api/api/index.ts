import { conversations } from "./conversations.ts";
import { habitat } from "./habitat.ts";
import { history } from "./history.ts";
import { lifecycle } from "./lifecycle.ts";
import { outposts } from "./outposts.ts";
import type { ApiPart } from "./resolver.ts";

export const API: ApiPart[] = [habitat, conversations, history, lifecycle, outposts];
