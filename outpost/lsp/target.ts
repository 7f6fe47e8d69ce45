import { resolve } from "node:path";
import type { Position } from "vscode-languageserver-protocol";
import { LIMITS } from "../../domain/limits.ts";
import type { SymbolPlace } from "../../domain/tools/lsp.ts";
import { notFound, regularFile } from "../files/disk.ts";
import { isSecret, type ResolvedPath, resolvePath } from "../sandbox.ts";
import { ToolError } from "../tool.ts";
import { type Asking, unlessAborted } from "./asking.ts";
import { uriOf } from "./connection.ts";
import { definitionsIn, languageOf, serverFor } from "./definitions.ts";
import { filesWith } from "./disk.ts";
import type { Runner } from "./runner.ts";
import { OPEN_DOCUMENTS, type Session } from "./session.ts";
import type { Source } from "./source.ts";

export interface Target {
  runner: Runner;
  session: Session;
  file: ResolvedPath;
  source: Source;
  textDocument: { uri: string };
}

export interface SymbolTarget extends Target {
  name: string;
  at: { textDocument: { uri: string }; position: Position };
}

/** Runs `work` with the file open in its server. */
export function inFile<T>({ context, config, pool }: Asking, path: string, work: (target: Target) => Promise<T>) {
  const file = resolvePath(context, path, "list");
  if (isSecret(file.absolute) || isSecret(resolve(context.root, path))) {
    throw new ToolError(`${path} may hold secrets, so it is not given to a language server.`);
  }
  if (!regularFile(file)) throw notFound(file);
  const definitions = definitionsIn(config);
  const server = serverFor(definitions, file.absolute);
  if (!server) {
    const program = definitions.find((definition) => languageOf(definition, file.absolute))?.command[0];
    const why = program ? `${program} is not installed on the outpost's PATH` : "none is set up for such a file";
    throw new ToolError(`There is no language server for ${file.relative}: ${why}. Use file_search instead.`);
  }
  const runner = pool.runner(server, context, config);
  const job = runner.run(async (session) => {
    const source = await session.open(file.absolute);
    if (!source)
      throw new ToolError(`${file.relative} is not readable text of up to ${LIMITS.languageFileBytes} bytes.`);
    await runner.settled(session);
    return work({ runner, session, file, source, textDocument: { uri: uriOf(file.absolute) } });
  });
  return unlessAborted(job, context.signal);
}

export const atSymbol = <T>(
  asking: Asking,
  place: SymbolPlace,
  work: (at: SymbolTarget) => Promise<T>,
  exact = false,
) =>
  inFile(asking, place.path, (target) => {
    const { position, name } = target.source.find(place, exact);
    return work({ ...target, name, at: { textDocument: target.textDocument, position } });
  });

export async function openAll(runner: Runner, session: Session, paths: string[]): Promise<void> {
  for (const path of paths) await session.open(path);
  // A publication shows that a server which works in the background, as clangd does, has read the file.
  if (!session.answers) await Promise.all(paths.map((path) => session.diagnose(path)));
  await runner.settled(session);
}

/** A server knows only the projects of its open files, and without a project file only those files. */
export async function openUsers({ runner, session, name }: SymbolTarget): Promise<void> {
  await openAll(runner, session, await filesWith(runner.place, runner.server, name, "word", 2 * OPEN_DOCUMENTS));
}
