import { hash } from "node:crypto";
import { z } from "zod";
import { messageOf } from "../../domain/errors.ts";
import { parseJsonc } from "../../domain/jsonc.ts";
import { LIMITS } from "../../domain/limits.ts";
import { isObject } from "../../domain/mcp/schema.ts";
import type { McpServerInfo, ProjectContext } from "../../domain/project/context.ts";
import { clip } from "../../domain/text.ts";
import { readAsset } from "../project/asset-files.ts";
import { type Launch, type Question, readDefinition, summarise } from "./definition.ts";
import { expand } from "./variables.ts";

/** The first wins a clash of names. */
const FILES = [".agents/mcp.json", ".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json", "~/.agents/mcp.json"];
const WRAPPERS = ["mcpServers", "servers", "mcp"];
const SUMMARY_LENGTH = 2000;

const question = z.object({
  id: z.string(),
  description: z.string().catch(""),
  password: z.boolean().catch(false),
  default: z.string().optional().catch(undefined),
});

export interface ConfiguredServer {
  info: McpServerInfo;
  /** As written. */
  launch: Launch;
  questions: Question[];
}

type Problems = ProjectContext["problems"];

function serverEntries(file: Record<string, unknown>): [string, unknown][] {
  const wrappers = WRAPPERS.filter((key) => file[key] != null && !looksLikeServer(file[key]));
  if (wrappers.length === 0) return Object.entries(file).filter(([, value]) => isObject(value));
  return wrappers.flatMap((key) => {
    const servers = file[key];
    if (!isObject(servers)) throw new Error(`"${key}" must be an object of servers by name.`);
    return Object.entries(key === "mcp" && isObject(servers.servers) ? servers.servers : servers);
  });
}

const looksLikeServer = (value: unknown) => isObject(value) && typeof (value.command ?? value.url) === "string";

/** So that reordering or reformatting a file keeps its consent. */
const sortedKeys = (_: string, value: unknown) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

function configure(root: string, path: string, name: string, raw: unknown, declared: Question[]): ConfiguredServer {
  const { transport, launch, problem: flaw } = readDefinition(raw);
  const expansion = expand(launch, root);
  const questions = expansion.inputs.map((id) => {
    const found = declared.find((each) => each.id === id) ?? { id, description: "", password: true };
    return { ...found, description: clip(found.description, 300) || id };
  });
  const summary = summarise(launch);
  const tooLong = summary.length > SUMMARY_LENGTH ? "Its command is too long to show for consent." : undefined;
  const problem = flaw ?? expansion.problem ?? tooLong;
  const defaults = questions.map((each) => each.default);
  const info: McpServerInfo = {
    name,
    path,
    scope: path.startsWith("~") ? "user" : "project",
    transport,
    summary: clip(summary, SUMMARY_LENGTH),
    definitionHash: hash("sha256", JSON.stringify([transport, launch, defaults], sortedKeys)),
    ...(problem && { problem }),
  };
  return { info, launch, questions };
}

/** Reads only: nothing is started or contacted. */
export function configuredServers(root: string, home: string): { servers: ConfiguredServer[]; problems: Problems } {
  const servers = new Map<string, ConfiguredServer>();
  const problems: Problems = [];
  for (const path of FILES) {
    try {
      const text = readAsset(root, home, path);
      if (text === undefined) continue;
      const file = parseJsonc(text, z.looseObject({}), path);
      const declared = [file.inputs].flat().flatMap((each) => question.safeParse(each).data ?? []);
      for (const [key, raw] of serverEntries(file)) {
        const name = clip(key, 128);
        if (servers.has(name)) continue;
        if (servers.size === LIMITS.mcpServers) throw new Error(`Only ${LIMITS.mcpServers} MCP servers are read.`);
        servers.set(name, configure(root, path, name, raw, declared));
      }
    } catch (error) {
      problems.push({ path, message: messageOf(error) });
    }
  }
  return { servers: [...servers.values()], problems };
}

export function discoverMcpServers(root: string, home: string): { servers: McpServerInfo[]; problems: Problems } {
  const { servers, problems } = configuredServers(root, home);
  return { servers: servers.map(({ info }) => info), problems };
}
