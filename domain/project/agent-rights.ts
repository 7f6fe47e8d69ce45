import type { AgentRights } from "./context.ts";
import { asFlag, asList, asText, type Fields } from "./frontmatter.ts";

const WRITES = ["file_write", "file_move", "agents_md_write"];
const EDITS = ["file_patch", "lsp_rename", ...WRITES];
const TERMINAL = ["terminal_run", "terminal_process"];

/** The names that Claude Code, OpenCode and Copilot use, in lower case. */
const VENDOR_TOOLS = new Map(
  Object.entries({
    "read readfile view": ["file_read", "agents_md_read"],
    "grep textsearch filesearch codebase": ["file_search"],
    "glob search": ["file_list", "file_search"],
    "ls list listdirectory": ["file_list"],
    "edit multiedit patch apply_patch": ["file_patch"],
    "write createfile": ["file_write"],
    editfiles: ["file_patch", "file_write"],
    "bash shell powershell execute runcommands runinterminal": TERMINAL,
    "webfetch fetch web": ["web_fetch"],
    "todowrite todo todos": ["todo_write"],
    skill: ["skill_load"],
  }).flatMap(([names, tools]) => names.split(" ").map((name) => [name, tools] as const)),
);

/** A name that is no vendor's stays as it is: it is Anima's own, or it matches nothing. */
function toolsNamed(name: string): string[] {
  const [set = "", member] = name.toLowerCase().split("/");
  const known = VENDOR_TOOLS.get(set);
  if (known) return member && member !== "*" ? (VENDOR_TOOLS.get(member) ?? []) : known;
  const [, server, tool = "*"] = /^mcp__(.+?)(?:__(.+))?$/.exec(name) ?? /^([^/]+)\/(.+)$/.exec(name) ?? [];
  return [server ? `mcp_${server}_${tool}`.replace(/[^\w*-]/g, "_") : name];
}

/** A denial is read broadly: of `Bash(rm *)` the whole tool, of `edit` every way to change a file. */
function toolsDenied(entry: string): string[] {
  const name = entry.replace(/\(.*/s, "");
  const tools = toolsNamed(name);
  if (tools.includes(name)) return [name, `mcp_${name}`];
  if (tools.includes("file_patch")) return EDITS;
  return tools.includes("file_write") ? WRITES : tools;
}

const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** `ask` leaves it to the conversation's mode, as `allow` does. What cannot be understood denies. */
const permits = (value: unknown): boolean =>
  isMap(value) ? Object.values(value).every(permits) : (asFlag(value) ?? /^(allow|ask)$/i.test(asText(value)));

/** Anima grants whole tools, so one that is allowed only for some arguments is withheld, and `doubts` says so. */
export function agentRights(fields: Fields, doubts: string[]): AgentRights {
  let tools: string[] | null = null;
  const denied: string[] = [];
  const partial: string[] = [];
  const narrow = (allowed: string[]) => {
    if (!allowed.includes("*")) tools = tools?.filter((tool) => allowed.includes(tool)) ?? [...new Set(allowed)];
  };
  for (const key of ["tools", "allowedtools", "permission", "permissions"]) {
    const value = fields.get(key);
    if (value === undefined) continue;
    if (isMap(value) || key.startsWith("permission")) {
      const entries = Object.entries(isMap(value) ? value : { "*": value });
      const allowed = entries.filter(([, verdict]) => permits(verdict)).map(([name]) => name);
      for (const [name, verdict] of entries.filter(([name]) => !allowed.includes(name))) {
        if (isMap(verdict)) partial.push(name);
        if (name === "*") narrow(allowed.flatMap((each) => [...toolsNamed(each), `mcp_${each}`]));
        else denied.push(...toolsDenied(name));
      }
    } else {
      const names = asList(value, /[,\s]/);
      partial.push(...names.filter((name) => name.includes("(")));
      narrow(names.filter((name) => !name.includes("(")).flatMap(toolsNamed));
    }
  }
  denied.push(...asList(fields.get("disallowedtools"), /[,\s]/).flatMap(toolsDenied));
  if (asText(fields.get("permissionmode")) === "plan") denied.push(...EDITS, ...TERMINAL);
  if (partial.length > 0) doubts.push(`Withheld, since a tool is granted whole or not at all: ${partial.join(", ")}.`);
  const maxSteps = Number(asText(fields.get("maxturns") ?? fields.get("steps") ?? fields.get("maxsteps")));
  return { tools, deniedTools: [...new Set(denied)], ...(Number.isInteger(maxSteps) && maxSteps > 0 && { maxSteps }) };
}
