import { isUtf8 } from "node:buffer";
import type { ToolInput } from "../../domain/tools/contract.ts";
import type { FileSearchData, SearchHit } from "../../domain/tools/data.ts";
import type { fileSearch } from "../../domain/tools/files.ts";
import { entryAt, relativeTo } from "../sandbox.ts";
import type { ToolContext, ToolRun } from "../tool.ts";
import { readSample, regularFile } from "./disk.ts";
import { detectEncoding, type Encoding, isUtf16, UTF8 } from "./encoding.ts";
import { BODY_BYTES, BROWSE, binaryNotice, byName, fitting } from "./output.ts";
import { ripgrep } from "./ripgrep.ts";
import { type Scope, searchScope } from "./search-scope.ts";

type Query = ToolInput<typeof fileSearch>;

interface Found extends FileSearchData {
  lines: string[];
}

/** The same after every search: a note that came only when a secret matched would give the secret away. */
const SKIPPED = "[Not searched: secrets (.env, keys), .git, binary files, and ignored files unless path names them.]";
const WINDOW = { before: 200, length: 500 };
const BINARY_WARNING = /binary file .*\(found "\\0" byte around offset \d+\)\r?$/;

const budgetOf = (context: ToolContext) => (context.conversationId === undefined ? BROWSE.bytes : BODY_BYTES);

/** ripgrep prints `path NUL rest`, and a path may itself hold a newline. */
function recordParser(): (record: Buffer) => { absolute: string; rest: Buffer } | undefined {
  let head = "";
  return (record) => {
    const end = record.indexOf(0);
    const absolute = head + record.toString("utf8", 0, end < 0 ? record.length : end);
    head = end < 0 && !BINARY_WARNING.test(absolute) ? `${absolute}\n` : "";
    return end < 0 ? undefined : { absolute, rest: record.subarray(end + 1) };
  };
}

function windowAround(whole: Buffer, match: number, encoding: Encoding): string {
  // A line may be as large as its file, so only enough for the window is decoded. Only UTF-8 can be entered anywhere.
  const start = encoding === UTF8 ? Math.max(0, match - 8 * WINDOW.length) : 0;
  const [line, at] = [whole.subarray(start, match + 8 * WINDOW.length), match - start];
  const text = encoding.decode(line).replace(/\r$/, "");
  if (text.length <= WINDOW.length) return text;
  const from = Math.max(0, encoding.decode(line.subarray(0, at)).length - WINDOW.before);
  const to = from + WINDOW.length;
  return `${from > 0 ? "[cut] …" : ""}${text.slice(from, to).toWellFormed()}${to < text.length ? "… [cut]" : ""}`;
}

async function findLines(args: string[], scope: Scope, query: Query, context: ToolContext): Promise<Found> {
  const { limit, context: around = 0 } = query;
  const flags = ["--line-number", "--column", "--no-context-separator", `--context=${around}`];
  const options = { cwd: context.root, separator: 10, signal: context.signal };
  const parse = recordParser();
  const hits: SearchHit[] = [];
  let file: { absolute: string; path: string; admitted: boolean; legacy?: Encoding } | undefined;
  let matches = 0;
  let room = budgetOf(context);
  let truncated = false;
  reading: for await (const records of ripgrep([...flags, `--max-count=${limit + 1}`, ...args], options)) {
    for (const record of records) {
      const parsed = parse(record);
      if (!parsed) continue;
      const { absolute, rest } = parsed;
      if (file?.absolute !== absolute) {
        file = { absolute, path: relativeTo(context.root, absolute), admitted: scope.admits(absolute) };
      }
      const [prefix, line, column] = /^(\d+)(?:-|:(\d+):)/.exec(rest.toString("latin1", 0, 48)) ?? [];
      if (!file.admitted || !prefix) continue;
      truncated = room < 0 || (column !== undefined && ++matches > limit);
      if (truncated) break reading;
      const bytes = rest.subarray(prefix.length);
      const valid = isUtf8(bytes);
      if (!valid) file.legacy ??= await detectEncoding(Buffer.concat([readSample(absolute), bytes]));
      const text = windowAround(bytes, Number(column ?? 1) - 1, (!valid && file.legacy) || UTF8);
      hits.push({ path: file.path, line: Number(line), text, ...(column === undefined && { context: true }) });
      room -= file.path.length + text.length;
    }
  }
  // Drops the lines that led up to the first match past the limit.
  const last = hits.findLast((hit) => !hit.context);
  const stray = (hit?: SearchHit) => hit?.context && (hit.path !== last?.path || hit.line > last.line + around);
  while (stray(hits.at(-1))) hits.pop();

  hits.sort((a, b) => byName(a.path, b.path));
  const lines = hits.map(({ path, line, text, context }) => [path, line, text].join(context ? "-" : ":"));
  return { hits, paths: [...new Set(hits.map((hit) => hit.path))], truncated, lines };
}

async function findFiles(args: string[], scope: Scope, query: Query, context: ToolContext): Promise<Found> {
  const counting = Boolean(query.pattern) && query.output_mode === "count";
  const flag = counting ? "--count" : query.pattern ? "--files-with-matches" : "--files";
  const options = { cwd: context.root, separator: counting ? 10 : 0, signal: context.signal };
  const parse = counting ? recordParser() : (record: Buffer) => ({ absolute: record.toString(), rest: undefined });
  const files: { path: string; line: string }[] = [];
  let room = budgetOf(context);
  let truncated = false;
  reading: for await (const records of ripgrep([flag, ...args], options)) {
    for (const record of records) {
      const parsed = parse(record);
      if (!parsed || !scope.admits(parsed.absolute)) continue;
      truncated = room < 0 || files.length === query.limit;
      if (truncated) break reading;
      const path = relativeTo(context.root, parsed.absolute);
      files.push({ path, line: parsed.rest ? `${path}:${Number(parsed.rest.toString())}` : path });
      room -= path.length;
    }
  }
  files.sort((a, b) => byName(a.path, b.path));
  return { hits: [], paths: files.map(({ path }) => path), truncated, lines: files.map(({ line }) => line) };
}

export const runFileSearch: ToolRun<typeof fileSearch> = async (query, context) => {
  const scope = await searchScope(context, query.path, query.glob);
  const { start } = scope;
  const reply = (output: string, data: FileSearchData = { hits: [], paths: [], truncated: false }) => ({
    ok: true,
    output,
    ...(context.conversationId === undefined && { data }),
  });

  const args = [...scope.flags];
  const single = entryAt(start.absolute)?.isDirectory() ? undefined : regularFile(start);
  if (single && !scope.admits(start.absolute)) return reply(`${start.relative} was left out.\n${SKIPPED}`);
  if (single && query.pattern) {
    const encoding = await detectEncoding(readSample(start.absolute));
    if (!encoding) return reply(binaryNotice(start.relative, single.size));
    if (encoding !== UTF8 && !isUtf16(encoding)) args.push(`--encoding=${encoding.name}`);
  }
  if (query.pattern) {
    args.push("--with-filename", "--no-heading", "--crlf", "--engine=auto", "--regexp", query.pattern);
    if (query.literal) args.push("--fixed-strings");
    if (query.ignore_case) args.push("--ignore-case");
  }
  args.push("--", start.absolute);

  const find = query.pattern && query.output_mode === "content" ? findLines : findFiles;
  const { lines, ...data } = await find(args, scope, query, context);
  const shown = lines.length ? fitting(lines) : ["No matches."];
  if (data.truncated || shown.length < lines.length) {
    shown.push("[Cut: there are more results. Narrow the pattern, path or glob, or raise limit.]");
  }
  return reply([...shown, SKIPPED].join("\n"), data);
};
