import { execFile } from "node:child_process";
import { userInfo } from "node:os";
import { promisify } from "node:util";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import type { HostTrust } from "./known-hosts.ts";
import type { SshTarget } from "./transport.ts";

export interface SshSettings {
  host: string;
  port: number;
  user: string;
  identityFiles: string[];
  identitiesOnly: boolean;
  agent: string | undefined;
  trust: HostTrust;
  connectSeconds: number;
  /** A program, and its arguments, whose standard streams lead to the host. */
  proxy: [string, ...string[]] | undefined;
}

const CONNECT_SECONDS = 15;
const UNKNOWN_HOST: Record<string, HostTrust["unknown"]> = { true: "refuse", false: "accept", "accept-new": "accept" };

const expand = (text: string, tokens: Record<string, string>) =>
  text.replace(/%(.)/g, (whole, letter: string) => (letter === "%" ? "%" : (tokens[letter] ?? whole)));

function jump(hops: string, host: string, port: number): SshSettings["proxy"] {
  const earlier = hops.split(",");
  const last = (earlier.pop() ?? "").replace(/^(ssh:\/\/)?/, "ssh://");
  const through = earlier.length > 0 ? ["-J", earlier.join(",")] : [];
  return ["ssh", "-o", "BatchMode=yes", ...through, "-W", `[${host}]:${port}`, "--", last];
}

function proxyCommand(command: string, tokens: Record<string, string>): SshSettings["proxy"] {
  const unsafe = Object.entries(tokens).find(([key, value]) => command.includes(`%${key}`) && /[^\w.:@+-]/.test(value));
  if (unsafe)
    throw new AnimaError("BAD_INPUT", `${JSON.stringify(unsafe[1])} cannot be put into a ProxyCommand safely.`);
  return ["/bin/sh", "-c", `exec ${expand(command, tokens)}`];
}

/** What the system's OpenSSH would use for this target, so that both transports read one configuration. */
export async function readSettings({ destination, port, identity }: SshTarget): Promise<SshSettings> {
  const flags = [...(port ? ["-p", String(port)] : []), ...(identity ? ["-i", identity] : [])];
  const { stdout } = await promisify(execFile)("ssh", ["-G", ...flags, "--", destination]).catch((error) => {
    throw new AnimaError(
      "BAD_INPUT",
      `Could not read the SSH settings for ${destination}. ${error.stderr || messageOf(error)}`.trim(),
    );
  });
  const lines = stdout.split(/\r?\n/);
  const all = (key: string) =>
    lines.filter((line) => line.startsWith(`${key} `)).map((line) => line.slice(key.length + 1));
  const one = (key: string) => all(key).find((value) => value !== "none");

  const host = one("hostname") ?? destination;
  const hostPort = Number(one("port") ?? 22);
  // OpenSSH takes the home folder from the account, not from $HOME.
  const { homedir, username, uid } = userInfo();
  const user = one("user") ?? username;
  const alias = one("hostkeyalias");
  const named = destination.slice(destination.lastIndexOf("@") + 1);
  const tokens = { h: host, p: String(hostPort), r: user, n: named, k: alias ?? named };
  const path = (text: string) =>
    expand(text.replace(/^~(?=\/)/, "%d"), { ...tokens, d: homedir, u: username, i: String(uid) });
  // The list is printed without quotes, so only the start of a path tells it from a space inside one.
  const paths = (key: string) => (one(key)?.split(/ (?=[/~%])/) ?? []).map(path);

  const [agent = "SSH_AUTH_SOCK"] = all("identityagent");
  const agentVariable = /^(?:\$|(?=SSH_AUTH_SOCK$))(\w+)$/.exec(agent)?.[1];
  const hops = one("proxyjump");
  const command = one("proxycommand");
  return {
    host,
    port: hostPort,
    user,
    identityFiles: all("identityfile").map(path),
    identitiesOnly: one("identitiesonly") === "yes",
    agent: agent === "none" ? undefined : agentVariable ? process.env[agentVariable] : path(agent),
    trust: {
      name: alias ?? (hostPort === 22 ? host : `[${host}]:${hostPort}`),
      userFiles: paths("userknownhostsfile"),
      globalFiles: paths("globalknownhostsfile"),
      hashNames: one("hashknownhosts") === "yes",
      unknown: UNKNOWN_HOST[one("stricthostkeychecking") ?? ""] ?? "ask",
    },
    connectSeconds: Number(one("connecttimeout")) || CONNECT_SECONDS,
    proxy: hops ? jump(hops, host, hostPort) : command ? proxyCommand(command, tokens) : undefined,
  };
}
