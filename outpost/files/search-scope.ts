import { basename, join, resolve } from "node:path";
import { entryAt, homeTest, isSecret, isWithin, type ResolvedPath, relativeTo, resolvePath } from "../sandbox.ts";
import type { ToolContext } from "../tool.ts";
import { notFound } from "./disk.ts";
import { ignoreTest, repositoryTop } from "./ignores.ts";

export interface Scope {
  /** The folder or file that ripgrep is given. */
  start: ResolvedPath;
  flags: string[];
  /** Whether a file may appear in the results. It is applied to ripgrep's output, so no argument can override it. */
  admits(absolute: string): boolean;
}

/** A file type spares ripgrep the other files and leaves ignore files in force. It may let too many through. */
function typeFlags(name: string): string[] {
  if (!/^(?!.*\*\*)([\p{L}\w.*?-]|\[\w+\])*(\{[\w.,-]+\})?$/u.test(name)) return [];
  // To ripgrep `?` is one byte, and `[id]` is never the name `[id]`.
  const globs = [name.replace(/[*?]+/g, "*"), ...(name.includes("[") ? ["*[[]*"] : [])];
  return [...globs.map((glob) => `--type-add=wanted:${glob}`), "--type=wanted"];
}

/** ripgrep's own `--glob` overrides ignore files, so `**` would search `node_modules`. */
async function globScope(context: ToolContext, folder: ResolvedPath, glob: string): Promise<Scope> {
  if (glob.startsWith("!")) return { start: folder, flags: [`--glob=${glob}`], admits: () => true };
  const { default: picomatch } = await import("picomatch");
  const local = glob.startsWith(`${context.root}/`) ? glob.slice(context.root.length) : glob;
  const pattern = (local.includes("/") ? local.replace(/^\.?\//, "") : `**/${local}`).replace(/\/$/, "/**") || "**";
  // Parentheses are plain characters in folder names such as `app/(auth)`.
  const matches = picomatch(pattern.replace(/[()]/g, "\\$&"), { dot: true, posix: true });
  const origins = [...new Set([folder.absolute, context.root])];

  // Starting at the glob's literal part is quicker, and lets `dist/*.js` name an ignored folder.
  const base = join(folder.absolute, picomatch.scan(pattern).base);
  const inner = isWithin(folder.absolute, base) && entryAt(base) && resolvePath(context, base, "list");
  return {
    start: inner && inner.absolute === base ? inner : folder,
    flags: typeFlags(basename(pattern)),
    admits: (absolute) => origins.some((from) => matches(relativeTo(from, absolute))),
  };
}

export async function searchScope(context: ToolContext, path: string, glob: string | undefined): Promise<Scope> {
  const named = resolvePath(context, path, "list");
  const stats = entryAt(named.absolute);
  if (!stats) throw notFound(named);
  const { start, flags, admits }: Scope =
    glob && stats.isDirectory()
      ? await globScope(context, named, glob)
      : { start: named, flags: [], admits: () => true };

  flags.push("--iglob=!.git");
  // Inside a repository this flag would also bring in the ignore files above its top.
  if (!repositoryTop(context.root)) flags.push("--no-require-git");
  if (start.relative !== "." && entryAt(start.absolute)?.isDirectory()) {
    // Asking about a file in the folder covers the rule `dist/*` as well as `dist/`.
    if ((await ignoreTest(context.root))(join(start.absolute, "any-file"), false)) flags.push("--no-ignore");
  }

  const inHome = homeTest(context);
  const spelt = resolve(context.root, path);
  const hidden = (absolute: string) =>
    inHome(absolute) ||
    isSecret(absolute) ||
    (spelt !== named.absolute && isSecret(spelt + absolute.slice(named.absolute.length))) ||
    /[\\/]\.git([\\/]|$)/i.test(absolute.slice(context.root.length));
  return { start, flags, admits: (absolute) => admits(absolute) && !hidden(absolute) };
}
