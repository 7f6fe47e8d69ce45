import { messageOf } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { ToolInput } from "../../domain/tools/contract.ts";
import type { lspRename } from "../../domain/tools/lsp.ts";
import type { ToolResult } from "../../domain/tools/result.ts";
import { exclusively } from "../files/commit.ts";
import { commitTogether } from "../files/commit-together.ts";
import { readEditable } from "../files/disk.ts";
import { BOM, detectEncoding, encodeExactly } from "../files/encoding.ts";
import { byName, plural } from "../files/output.ts";
import { type ResolvedPath, relativeTo, resolvePath } from "../sandbox.ts";
import { type ToolContext, ToolError } from "../tool.ts";
import { pathOf, type TextEdits, workspaceEdit } from "./answers.ts";
import type { Asking } from "./asking.ts";
import { filesWith } from "./disk.ts";
import type { Source } from "./source.ts";
import { atSymbol, openAll, openUsers, type SymbolTarget } from "./target.ts";

interface Planned {
  file: ResolvedPath;
  edits: TextEdits;
  /** The text that the edits are for. */
  source: Source;
}

const refusal = (why: string) => new ToolError(`${why} Nothing was renamed.`);

async function askServer({ session, at }: SymbolTarget, newName: string, context: ToolContext) {
  const answer = workspaceEdit.parse(await session.connection.request("textDocument/rename", { ...at, newName }));
  const entries =
    answer?.documentChanges?.map((change) => {
      if ("kind" in change) throw refusal("This would create, move or delete files. Do it with the file tools.");
      return [change.textDocument.uri, change.edits] as const;
    }) ?? Object.entries(answer?.changes ?? {});
  const files = new Map<string, Omit<Planned, "source">>();
  for (const [uri, edits] of entries.filter(([, edits]) => edits.length > 0)) {
    const path = pathOf(uri);
    if (path === undefined) throw refusal(`The language server wants to edit ${uri}, which is no file.`);
    try {
      const file = resolvePath(context, path, "list");
      // One file can be reached by several links, and then comes with the same edits for each.
      const all = [...(files.get(file.absolute)?.edits ?? []), ...edits];
      files.set(file.absolute, { file, edits: [...new Map(all.map((edit) => [JSON.stringify(edit), edit])).values()] });
    } catch (error) {
      throw refusal(
        `The language server wants an edit that is not allowed: ${messageOf(error).replace(/ Use a .*/, "")}`,
      );
    }
    resolvePath(context, path, "write");
  }
  if (files.size === 0) throw refusal("The language server cannot rename this. It may be defined in a library.");
  if (files.size > LIMITS.renamedFiles) {
    throw refusal(`This touches ${files.size} files, and the limit is ${LIMITS.renamedFiles}.`);
  }
  return [...files.values()].sort((a, b) => byName(a.file.relative, b.file.relative));
}

/** Positions are trusted only in text that the server was sent, so it is asked again once all the files are open. */
async function plan(target: SymbolTarget, newName: string, context: ToolContext): Promise<Planned[]> {
  const { runner, session } = target;
  await openUsers(target);
  for (let attempt = 1; ; attempt++) {
    const files = await askServer(target, newName, context);
    const planned = files.flatMap((each) => {
      const source = session.sourceOf(each.file.absolute);
      return source ? { ...each, source } : [];
    });
    if (planned.length === files.length) return planned;
    const unseen = files.map(({ file }) => file).filter(({ absolute }) => !session.sourceOf(absolute));
    if (attempt === 3) throw refusal(`${unseen[0]?.relative} is too large, or is not source text for this server.`);
    await openAll(
      runner,
      session,
      unseen.map(({ absolute }) => absolute),
    );
  }
}

async function changeFor({ file, edits, source }: Planned) {
  const before = readEditable(file);
  const encoding = before && (await detectEncoding(before));
  const old = before && encoding?.decode(before);
  const bom = old?.startsWith(BOM) ? BOM : "";
  if (!before || !encoding || old !== bom + source.text) throw refusal(`${file.relative} changed just now. Try again.`);
  if (!encoding.encode(old).equals(before)) throw refusal(`${file.relative} has bytes that are not ${encoding.name}.`);
  const spans = edits
    .map(({ range, newText }) => ({ from: source.offsetAt(range.start), to: source.offsetAt(range.end), newText }))
    .sort((a, b) => a.from - b.from || a.to - b.to);
  let [text, done] = [bom, 0];
  for (const { from, to, newText } of spans) {
    if (from < done || to < from) throw refusal(`The language server's edits to ${file.relative} overlap.`);
    text += source.text.slice(done, from) + newText;
    done = to;
  }
  return { file, before, after: encodeExactly(text + source.text.slice(done), encoding) };
}

const LEFT_SHOWN = 10;

export async function rename(input: ToolInput<typeof lspRename>, asking: Asking): Promise<ToolResult> {
  const { context } = asking;
  const { new_name: newName, ...place } = input;
  const withPlan = async (target: SymbolTarget) => ({ ...target, planned: await plan(target, newName, context) });
  const { planned, name, runner } = await atSymbol(asking, place, withPlan, true);
  const edits = await exclusively(
    planned.map(({ file }) => file),
    async () => commitTogether(await Promise.all(planned.map(changeFor)), context.signal),
  );
  if (edits.length === 0) return { ok: true, output: `It is already named ${newName}.` };
  const left = await filesWith(context, runner.server, name, "word", LEFT_SHOWN + 1).catch(() => []);
  const names = left.map((path, index) => (index < LEFT_SHOWN ? relativeTo(context.root, path) : "…"));
  const output = [
    `Renamed ${name} to ${newName} in ${plural(edits.length, "file")}:`,
    ...edits.map(({ path, additions, deletions }) => `${path} (+${additions} -${deletions})`),
    ...(left.length
      ? [`[The word ${name} remains in ${names.join(", ")}. Check for aliases, comments and missed uses.]`]
      : []),
  ];
  return { ok: true, output: output.join("\n"), edits };
}
