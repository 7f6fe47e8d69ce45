import { parseInput } from "../tools/contract.ts";
import { terminalProcess, terminalRun } from "../tools/terminal.ts";
import { webFetch } from "../tools/web.ts";
import { judgeCommand } from "./command.ts";
import { allow, ask, deny, denyInPlan, isGranted, type Judgement, type PermissionRequest } from "./judgement.ts";

export type { Judgement, PermissionRequest };

function askUnlessGranted(request: PermissionRequest, pattern: string, reason: string): Judgement {
  return isGranted(request, pattern) ? allow(`grant:${pattern}`) : ask(reason, [{ tool: request.tool.name, pattern }]);
}

function judgeFetch(request: PermissionRequest): Judgement {
  const parsed = parseInput(webFetch, request.input);
  if (!parsed.ok) return deny(parsed.problem);
  const { host } = new URL(parsed.input.url);
  return askUnlessGranted(request, host, `Fetching from ${host} needs approval.`);
}

function judgeProcess(request: PermissionRequest): Judgement {
  const { input, mode } = request;
  const parsed = parseInput(terminalProcess, input);
  if (!parsed.ok) return deny(parsed.problem);
  const { action, text } = parsed.input;
  // The process may be a shell, so the user's rules hold for what is typed into it.
  if (mode === "auto") {
    return action === "input" && text?.trim() ? judgeCommand(request, text.replaceAll("\r", "\n")) : allow("mode:auto");
  }
  if (action !== "input" && action !== "kill") return allow("read-only");
  if (mode === "plan") return denyInPlan(`a process cannot be sent \`${action}\``);
  return action === "kill" ? allow("own-process") : ask("Input to a running process can make it do anything.");
}

/** Whether a tool call may run. Paths are not judged here: the outpost, which can resolve them, does that. */
export function judge(request: PermissionRequest): Judgement {
  const { tool, mode } = request;
  if (tool.name === terminalRun.name) {
    const parsed = parseInput(terminalRun, request.input);
    return parsed.ok ? judgeCommand(request, parsed.input.command, parsed.input.workdir) : deny(parsed.problem);
  }
  if (tool.effect === "read") return allow("read-only");
  if (tool.effect === "session") return allow("session");
  if (tool.name === terminalProcess.name) return judgeProcess(request);
  if (mode === "auto") return allow("mode:auto");
  if (tool.name === webFetch.name) return judgeFetch(request);
  if (mode === "plan") return denyInPlan(`${tool.name} is not available`);
  if (tool.effect === "edit") return allow("edit");
  return askUnlessGranted(request, tool.name, `${tool.name} needs approval.`);
}
