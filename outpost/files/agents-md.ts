import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { agentsMdRead, agentsMdWrite } from "../../domain/tools/files.ts";
import { entryAt } from "../sandbox.ts";
import type { ToolRun } from "../tool.ts";
import { runFileRead } from "./read.ts";
import { runFileWrite } from "./write.ts";

const NAME = "AGENTS.md";

/** The guide's name as it was saved, in any letter case. */
const savedName = (root: string) =>
  entryAt(join(root, NAME)) ? NAME : readdirSync(root).find((name) => name.toLowerCase() === NAME.toLowerCase());

export const runAgentsMdRead: ToolRun<typeof agentsMdRead> = async (_, context) => {
  const path = savedName(context.root);
  if (!path) return { ok: true, output: `This project has no ${NAME} yet. agents_md_write creates it.` };
  return runFileRead({ path, offset: 1 }, context);
};

export const runAgentsMdWrite: ToolRun<typeof agentsMdWrite> = async ({ content }, context) =>
  runFileWrite({ path: savedName(context.root) ?? NAME, content }, context);
