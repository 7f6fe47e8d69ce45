import { audit } from "./audit.ts";
import { conversations } from "./conversations.ts";
import { habitat } from "./habitat.ts";
import { history } from "./history.ts";
import { lifecycle } from "./lifecycle.ts";
import { outposts } from "./outposts.ts";
import type { ApiPart } from "./resolver.ts";
import { transfer } from "./transfer.ts";
import { undo } from "./undo.ts";
import { workspaces } from "./workspaces.ts";

export const API: ApiPart[] = [habitat, audit, conversations, history, lifecycle, workspaces, outposts, transfer, undo];
