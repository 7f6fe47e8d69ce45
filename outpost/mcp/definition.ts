import { z } from "zod";
import type { McpInput } from "../../domain/mcp/types.ts";

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);

const written = z.object({
  type: z.string().nullish(),
  transport: z.string().nullish(),
  command: z.union([z.string(), z.array(scalar)]).nullish(),
  args: z.array(scalar).nullish(),
  env: z.record(z.string(), scalar.nullable()).nullish(),
  environment: z.record(z.string(), scalar.nullable()).nullish(),
  envFile: z.string().nullish(),
  cwd: z.string().nullish(),
  url: z.string().nullish(),
  serverUrl: z.string().nullish(),
  httpUrl: z.string().nullish(),
  headers: z.record(z.string(), scalar).nullish(),
  disabled: z.stringbool().or(z.boolean()).nullish(),
  enabled: z.stringbool().or(z.boolean()).nullish(),
});

/** All that decides what is run or contacted. */
export interface Launch {
  /** The program and its arguments. */
  command: string[];
  /** `null` unsets. */
  env: Record<string, string | null>;
  envFile: string;
  cwd: string;
  url: string;
  headers: Record<string, string>;
}

export interface Definition {
  transport: string;
  launch: Launch;
  problem?: string;
}

export type Question = McpInput & { default?: string };

const TRANSPORTS = new Map([
  ["local", "stdio"],
  ["remote", "http"],
  ["streamablehttp", "http"],
]);

/** Reads one server in any vendor's spelling. */
export function readDefinition(raw: unknown): Definition {
  const parsed = written.safeParse(raw);
  const entry = parsed.data ?? {};
  const url = entry.url ?? entry.serverUrl ?? entry.httpUrl ?? "";
  const type = (entry.type ?? entry.transport)?.toLowerCase().replace(/\W|_/g, "").slice(0, 40);
  const transport = TRANSPORTS.get(type ?? "") ?? (type || (url && !entry.command ? "http" : "stdio"));
  const launch: Launch = { command: [], env: {}, envFile: "", cwd: "", url: "", headers: {} };
  if (transport === "stdio") {
    launch.command = [entry.command ?? "", entry.args ?? []].flat();
    launch.env = entry.env ?? entry.environment ?? {};
    launch.envFile = entry.envFile ?? "";
    launch.cwd = entry.cwd ?? "";
  } else Object.assign(launch, { url, headers: entry.headers ?? {} });

  const problem = () => {
    if (parsed.error) return z.prettifyError(parsed.error).slice(0, 500);
    if (entry.disabled || entry.enabled === false) return "It is disabled in its file.";
    if (transport === "stdio") return launch.command[0] ? undefined : "It has no `command`.";
    if (transport !== "http" && transport !== "sse") return `The transport "${transport}" is not supported.`;
    if (!url) return "It has no `url`.";
    return /^(https?:\/\/|\$\{)/i.test(url) ? undefined : "Only http: and https: addresses are supported.";
  };
  return { transport, launch, problem: problem() };
}

const quoted = (word: string) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word));

/** What the user is asked to trust. It names every variable that is read, and no value of `env` or `headers`. */
export function summarise({ command, env, envFile, cwd, url, headers }: Launch): string {
  const address = url.replace(/\/\/[^/?#\\$]*@/, "//…@").replace(/([?&][^=&]*=)(?!\$\{)[^&]+/g, "$1…");
  const variables = new Set(JSON.stringify([url, env, headers]).match(/\$\{[^}:]*(:(?!-)[^}:]*)?/g));
  const details = Object.entries({
    cwd,
    envFile,
    env: Object.keys(env).join(", "),
    headers: Object.keys(headers).join(", "),
    reads: [...variables].map((start) => `${start}}`).join(", "),
  }).flatMap(([label, text]) => (text ? [`${label}: ${text}`] : []));
  return (address || command.map(quoted).join(" ")) + (details.length > 0 ? ` (${details.join("; ")})` : "");
}
