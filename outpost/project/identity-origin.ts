import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { keyOfRemote } from "../../domain/project/stable-key.ts";
import { expandHome } from "../workspace.ts";

const GIT_TIMEOUT_MS = 5000;
const MAX_REMEMBERED = 256;
/** Anima's own secrets, and what would point git at another repository. */
const WITHHELD = /^(?:ANIMA_|GIT_(?:DIR|WORK_TREE|COMMON_DIR|CONFIG)$)/;

/** By repository: its key, and the stamps of the files that git worked it out from. */
const remembered = new Map<string, { key: string | null; stamps: Map<string, string> }>();

async function git(cwd: string, ...args: string[]): Promise<string> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !WITHHELD.test(name)));
  return (await promisify(execFile)("git", args, { cwd, env, timeout: GIT_TIMEOUT_MS })).stdout;
}

function stampOf(path: string): string {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    // A folder's times move with every commit.
    return stats?.isFile() ? `${stats.ino}:${stats.size}:${stats.ctimeNs}` : String(stats?.ino);
  } catch {
    return "unreadable";
  }
}

/** These count even while they are missing or empty, when git does not list them. */
const usualFiles = (top: string): string[] => [
  join(top, ".git"),
  join(top, ".git", "config"),
  process.env.GIT_CONFIG_GLOBAL ?? join(homedir(), ".gitconfig"),
  join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "config"),
  process.env.GIT_CONFIG_SYSTEM ?? "/etc/gitconfig",
];

async function askGit(top: string) {
  const stamps = new Map(usualFiles(top).map((path) => [path, stampOf(path)]));
  const watch = (path: string) => stamps.set(path, stamps.get(path) ?? stampOf(path));
  const settings = await git(top, "config", "--list", "--show-origin", "-z");
  let hasOrigin = false;
  for (const [, source = "", name = "", value = ""] of settings.matchAll(/([^\0]*)\0([^\n\0]*)\n?([^\0]*)\0/g)) {
    hasOrigin ||= name === "remote.origin.url";
    if (!source.startsWith("file:")) continue;
    const file = resolve(top, source.slice("file:".length));
    watch(file);
    if (/^include(?:if\..*)?\.path$/.test(name)) watch(resolve(dirname(file), expandHome(value)));
  }
  // Unlike the raw setting, this has `insteadOf` applied.
  return { key: hasOrigin ? keyOfRemote((await git(top, "remote", "get-url", "origin")).trim()) : null, stamps };
}

/** The key of the origin of the repository at `top`. Git runs only when its configuration has changed. */
export async function originKeyOf(top: string): Promise<string | null> {
  const known = remembered.get(top);
  if (known && [...known.stamps].every(([path, stamp]) => stampOf(path) === stamp)) return known.key;
  const found = await askGit(top).catch(() => undefined);
  // A git that fails once must not take a conversation out of its World.
  if (!found) return known?.key ?? null;
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  remembered.set(top, found);
  return found.key;
}
