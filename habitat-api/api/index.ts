import { audit } from "./audit.ts";
import { commons } from "./commons.ts";
import { composing } from "./composing.ts";
import { conversations } from "./conversations.ts";
import { git } from "./git.ts";
import { habitat } from "./habitat.ts";
import { history } from "./history.ts";
import { lifecycle } from "./lifecycle.ts";
import { mcp } from "./mcp.ts";
import { models } from "./models.ts";
import { outposts } from "./outposts.ts";
import { project } from "./project.ts";
import type { ApiPart } from "./resolver.ts";
import { shells } from "./shells.ts";
import { ssh } from "./ssh.ts";
import { tokens } from "./tokens.ts";
import { transfer } from "./transfer.ts";
import { undo } from "./undo.ts";
import { workspaces } from "./workspaces.ts";
import { worktrees } from "./worktrees.ts";
import { worlds } from "./worlds.ts";

export const API: ApiPart[] = [
  habitat,
  audit,
  conversations,
  composing,
  history,
  lifecycle,
  workspaces,
  worktrees,
  project,
  worlds,
  commons,
  outposts,
  ssh,
  shells,
  mcp,
  models,
  tokens,
  transfer,
  undo,
  git,
];
