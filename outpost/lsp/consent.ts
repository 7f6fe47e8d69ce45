import { judgeCommand } from "../../domain/permissions/command.ts";
import { deny, type Judgement } from "../../domain/permissions/judgement.ts";
import { terminalRun } from "../../domain/tools/terminal.ts";
import type { ToolContext } from "../tool.ts";
import type { Definition } from "./definitions.ts";

const quoted = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export const commandLine = ({ command }: Definition): string => command.map(quoted).join(" ");

/** A server can run a repository's code, so it is judged as its command line would be in `terminal_run`. */
export function judgeServer(server: Definition, { mode, permits }: ToolContext): Judgement {
  if (!permits) return deny("This Habitat does not say which commands are allowed. Update it.");
  if (mode === "plan") return deny("Plan mode runs no language server, since one can run the repository's code.");
  return judgeCommand({ tool: terminalRun, input: undefined, mode, ...permits }, commandLine(server));
}
