import { lstatSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { ApprovalNeeded, type ToolContext, ToolError } from "./tool.ts";

export type Sandbox = Pick<ToolContext, "root" | "home" | "mode" | "approved">;

/** `list` shows only names, so it never asks. `write` implies `read`: diffs and errors quote the file. */
export type Access = "list" | "read" | "write";

export interface ResolvedPath {
  /** The real path. It may not exist yet. */
  absolute: string;
  /** From the root, with `/`; `.` for the root itself. */
  relative: string;
}

const anyOf = (...patterns: RegExp[]) => new RegExp(`/(?:${patterns.map((each) => each.source).join("|")})`);

const SECRET = anyOf(
  /\.env(?![^/]*[._-](?:example|sample|template|dist)$)[^/]*$/,
  /[^/]+\.(?:env|pem|key|p12|pfx|ppk|jks|keystore)$/,
  /\.(?:ssh|aws|gnupg)(?:\/|$)/,
  /id_(?:rsa|dsa|ecdsa|ed25519)[^/.]*$/,
  /(?:\.?|application_default_)credentials(?:\.(?:json|toml|ya?ml|ini|xml|csv))?$/,
  /(?:[._]netrc|\.(?:npmrc|pypirc|pgpass|git-credentials|htpasswd|vault-token))$/,
  /(?:\.docker\/config\.json|\.kube\/config|gh\/hosts\.yml)$/,
);

const RUNS_LATER = anyOf(
  /\.(?:git|hg|husky|githooks|ssh)(?:\/|$)/,
  /\.(?:bashrc|bash_(?:profile|login|logout|aliases)|profile|zshrc|zshenv|zprofile|zlogin|zlogout|t?cshrc|kshrc)$/,
  /\.(?:envrc|gitconfig|xprofile|xinitrc|vimrc|pre-commit-config\.yaml)$/,
  /(?:\.config\/(?:fish|git|autostart|systemd)|library\/launchagents)(?:\/|$)/,
  /\.vscode\/(?:tasks|settings)\.json$/,
);

const slashed = (path: string) => (sep === "/" ? path : path.replaceAll(sep, "/"));

/** Many file systems take these spellings for one name. Upper case comes first, to fold `ſ` and the like. */
const folded = (path: string) =>
  (/[^ -~]/.test(path) ? slashed(path).normalize("NFC").toUpperCase() : slashed(path)).toLowerCase();

export const isSecret = (absolute: string): boolean => SECRET.test(folded(absolute));

export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

export function relativeTo(root: string, absolute: string): string {
  // `relative` is too slow for each file of a listing.
  const rest = absolute.slice(root.length);
  const plain = sep === "/" && rest[0] === "/" && absolute.startsWith(root) && !/\/\.{0,2}(\/|$)/.test(rest);
  return plain ? rest.slice(1) : slashed(relative(root, absolute)) || ".";
}

/** Returns a test of whether a real path is Anima's home or lies in it. */
export function homeTest({ home }: Pick<Sandbox, "home">): (absolute: string) => boolean {
  const prefix = `${folded(realPath(home))}/`;
  return (absolute) => `${folded(absolute)}/`.startsWith(prefix);
}

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** What is at a path, without following a link there. */
export function entryAt(absolute: string): Stats | undefined {
  try {
    return lstatSync(absolute, { throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

const MAX_LINKS = 40;

/** Like `realpath`, but also for what does not exist yet: a dangling link gives the place where a write would land. */
export function realPath(path: string, links = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    const code = errorCode(error);
    if (code === "ELOOP" || links > MAX_LINKS) throw new ToolError(`${path} is a loop of symbolic links.`);
    if ((code !== "ENOENT" && code !== "ENOTDIR") || dirname(path) === path) throw error;
  }
  const parent = realPath(dirname(path), links);
  const name = basename(path);
  // An accented name looks the same composed and decomposed, so nobody can tell which one to type.
  for (const spelling of new Set([name, name.normalize("NFC"), name.normalize("NFD")])) {
    const candidate = join(parent, spelling);
    const entry = entryAt(candidate);
    if (!entry) continue;
    if (!entry.isSymbolicLink()) return candidate;
    const target = readlinkSync(candidate);
    return realPath(isAbsolute(target) ? target : parent + sep + target, links + 1);
  }
  return join(parent, name);
}

/** Why this access needs the user's approval, if it does. */
export function sensitivity(absolute: string, access: Access): string | undefined {
  if (access === "list") return undefined;
  if (access === "write" && RUNS_LATER.test(folded(absolute))) return "can make programs run later";
  return isSecret(absolute) ? "may hold secrets" : undefined;
}

/**
 * Turns a path from a model or a person into a real one inside the workspace, or throws. With `follow: false` a
 * symbolic link at the end of the path stands for itself.
 */
export function resolvePath(context: Sandbox, path: string, access: Access, { follow = true } = {}): ResolvedPath {
  if (path.includes("\0")) throw new ToolError("A path cannot contain a NUL character.");
  const named = path.startsWith("~/") ? join(homedir(), path.slice(2)) : resolve(context.root, path);
  const absolute = follow ? realPath(named) : join(realPath(dirname(named)), basename(named));
  if (!isWithin(context.root, absolute)) {
    const real = absolute === path ? "" : ` (its real path is ${absolute})`;
    throw new ToolError(`${path} is outside the workspace${real}. Use a path under ${context.root}.`);
  }
  if (homeTest(context)(absolute)) throw new ToolError(`${path} is Anima's own data, which tools cannot reach.`);
  const resolved = { absolute, relative: relativeTo(context.root, absolute) };
  if (context.mode === "auto" || context.approved.includes(absolute)) return resolved;
  // The name counts as well as the target: `.bashrc` is often a link to `dotfiles/bashrc`.
  const why = sensitivity(absolute, access) ?? sensitivity(named, access);
  // A folder has no content to give away, and a Python environment is often called `.env`.
  if (!why || (access === "read" && entryAt(absolute)?.isDirectory())) return resolved;
  throw new ApprovalNeeded(`${access === "write" ? "Change" : "Read"} ${absolute}, which ${why}`, absolute);
}
