import { SymbolKind } from "vscode-languageserver-protocol/node";
import { messageOf } from "../../domain/errors.ts";
import type { SymbolPlace } from "../../domain/tools/lsp.ts";
import { ToolError } from "../tool.ts";
import * as answers from "./answers.ts";
import { type Asking, unlessAborted } from "./asking.ts";
import { definitionsIn, installed, serverFor } from "./definitions.ts";
import { filesWith } from "./disk.ts";
import { byPlace, hiddenTest, listed, listLocations } from "./listing.ts";
import { Refused } from "./pool.ts";
import { problemLine, problemsIn } from "./problems.ts";
import { OPEN_DOCUMENTS } from "./session.ts";
import type { Source } from "./source.ts";
import { atSymbol, inFile, openAll, openUsers, type SymbolTarget } from "./target.ts";

const KINDS = new Map<number, string>(Object.entries(SymbolKind).map(([name, kind]) => [kind, name.toLowerCase()]));
const titleOf = ({ kind, name }: answers.DeclaredSymbol) => `${KINDS.get(kind) ?? "symbol"} ${name}`;

const definitionsAt = async ({ session, at }: SymbolTarget) =>
  answers.locations.parse(await session.connection.request("textDocument/definition", at));

export const definition = (place: SymbolPlace, asking: Asking) =>
  atSymbol(asking, place, async (target) =>
    listLocations(asking.context, await definitionsAt(target), "No definition found."),
  );

export const references = (place: SymbolPlace, asking: Asking) =>
  atSymbol(asking, place, async (target) => {
    await openUsers(target);
    const params = { ...target.at, context: { includeDeclaration: true } };
    const found = answers.locations.parse(await target.session.connection.request("textDocument/references", params));
    return listLocations(asking.context, found.sort(byPlace), "No references found.");
  });

export const hover = (place: SymbolPlace, asking: Asking) =>
  atSymbol(asking, place, async (target) => {
    const { connection } = target.session;
    // A constant's type is often its value.
    const defined = connection.capabilities.definitionProvider ? await definitionsAt(target) : [];
    if (defined.map(({ uri }) => uri).some(hiddenTest(asking.context))) {
      throw new ToolError(`\`${place.symbol}\` is defined in a file that may hold secrets, so it is not shown.`);
    }
    const answer = answers.hover.parse(await connection.request("textDocument/hover", target.at));
    return answer?.contents.join("\n\n").trim() || "The language server knows nothing about it.";
  });

/** Method, constructor, function, variable and constant: what they hold is local. */
const HAS_LOCALS = new Set([6, 9, 12, 13, 14]);

function outlineLines(source: Source, symbols: answers.DeclaredSymbol[], indent = ""): string[] {
  return symbols
    .flatMap((symbol) => {
      const range = symbol.range ?? symbol.location?.range;
      if (!range) return [];
      return {
        symbol,
        first: source.show((symbol.selectionRange ?? range).start).line,
        last: source.show(range.end).line,
      };
    })
    .sort((a, b) => a.first - b.first)
    .flatMap(({ symbol, first, last }) => {
      const members = symbol.children?.filter(({ kind }) => !HAS_LOCALS.has(symbol.kind) || kind === SymbolKind.Method);
      return [
        `${indent}${last > first ? `${first}-${last}` : first} ${titleOf(symbol)}`,
        ...outlineLines(source, members ?? [], `${indent}  `),
      ];
    });
}

export const outline = ({ path }: { path: string }, asking: Asking) =>
  inFile(asking, path, async ({ session, source, textDocument }) => {
    const found = answers.symbols.parse(
      await session.connection.request("textDocument/documentSymbol", { textDocument }),
    );
    return listed(outlineLines(source, found), "It declares nothing.");
  });

export const diagnostics = ({ path }: { path: string }, asking: Asking) =>
  inFile(asking, path, async ({ session, source, file }) => {
    const found = await session.diagnose(file.absolute);
    if (!found) throw new ToolError("The language server has not reported on the file as it is now.");
    const lines = problemsIn(source, found).map((problem) => problemLine(file.relative, problem));
    return listed(lines, "No errors or warnings.");
  });

/** Asks only the servers whose files have the text, so that no other is started. */
export async function symbols({ query }: { query: string }, { context, config, pool }: Asking): Promise<string> {
  const definitions = definitionsIn(config);
  const notes: string[] = [];
  const asked = [];
  for (const definition of definitions) {
    const paths = await filesWith(context, definition, query, "part", OPEN_DOCUMENTS);
    const server = installed(definition);
    if (paths.length === 0) continue;
    if (!paths.some((path) => serverFor(definitions, path))) notes.push(`${definition.command[0]} is not installed.`);
    if (!server || !paths.some((path) => serverFor(definitions, path)?.name === server.name)) continue;
    try {
      asked.push({ runner: pool.runner(server, context, config), paths });
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      notes.push(error.message);
    }
  }
  const jobs = asked.map(({ runner, paths }) =>
    runner.run(async (session) => {
      await openAll(runner, session, paths);
      return answers.symbols.parse(await session.connection.request("workspace/symbol", { query }));
    }),
  );
  const outcomes = await unlessAborted(Promise.allSettled(jobs), context.signal);
  notes.push(...outcomes.flatMap((outcome) => (outcome.status === "rejected" ? messageOf(outcome.reason) : [])));
  const answered = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? [outcome.value] : []));
  if (answered.length === 0 && notes.length > 0) throw new ToolError([...new Set(notes)].join("\n"));
  const found = answered
    .flat()
    .filter(({ name }) => name.toLowerCase().includes(query.toLowerCase()))
    .sort((a, b) => a.name.length - b.name.length)
    .flatMap((symbol) => {
      const label = titleOf(symbol) + (symbol.containerName ? ` in ${symbol.containerName}` : "");
      return symbol.location ? { ...symbol.location, label } : [];
    });
  const output = await listLocations(context, found, "No symbols found.");
  return [output, ...notes.map((note) => `[Not all files were searched. ${note}]`)].join("\n");
}
