import { join } from "node:path";
import { languageServersOff, readLanguageConfig } from "../../deploy/home/language-servers.ts";
import { messageOf } from "../../domain/errors.ts";
import type { ToolResult } from "../../domain/tools/result.ts";
import type { ContentEdit } from "../files/commit.ts";
import { isSecret } from "../sandbox.ts";
import type { GroupWatcher } from "../terminal/groups.ts";
import { type ToolContext, ToolError } from "../tool.ts";
import { definitionsIn, type Installed, serverFor } from "./definitions.ts";
import type { Pool } from "./pool.ts";

/** The way in. It loads the rest only for a file whose server is installed. */
export class LanguageHost {
  #pool: Promise<Pool> | undefined;
  #lastProblem: string | undefined;

  constructor(private readonly watcher?: GroupWatcher) {}

  #servers(): Promise<Pool> {
    this.#pool ??= import("./pool.ts").then(({ Pool }) => new Pool(this.watcher));
    return this.#pool;
  }

  async call(name: string, input: never, context: ToolContext): Promise<ToolResult> {
    const config = readLanguageConfig(context.home);
    if (languageServersOff() || !config.languageServers) {
      throw new ToolError("The user has turned language servers off. Use file_search and file_patch.");
    }
    const [{ runTool }, pool] = await Promise.all([import("./tools.ts"), this.#servers()]);
    return runTool(name, input, { context, config, pool });
  }

  /** Adds what the edits broke. They are made already, so this never rejects and never asks. */
  async withDiagnostics(result: ToolResult, context: ToolContext): Promise<ToolResult> {
    const notices: string[] = [];
    const notes = await this.#check(result, context, (text) => notices.push(text)).catch((error) => {
      const [problem, last] = [messageOf(error), this.#lastProblem];
      this.#lastProblem = problem;
      return problem === last ? [] : [`[Not checked by a language server: ${problem}]`];
    });
    const diagnostics = notes.filter(Boolean).join("\n").toWellFormed();
    return {
      ...result,
      ...(diagnostics && { diagnostics, output: `${result.output}\n${diagnostics}` }),
      ...(notices.length > 0 && { notice: notices.join("\n") }),
    };
  }

  async #check({ edits = [] }: ToolResult, context: ToolContext, tell: (notice: string) => void): Promise<string[]> {
    if (languageServersOff()) return [];
    const config = readLanguageConfig(context.home);
    if (config.diagnosticsSeconds === 0) return [];
    const definitions = definitionsIn(config);
    const groups = new Map<string, { server: Installed; edits: ContentEdit[] }>();
    for (const edit of edits) {
      if (edit.kind !== "content" || edit.after === null || isSecret(join(context.root, edit.path))) continue;
      const server = serverFor(definitions, edit.path);
      if (server) groups.set(server.name, { server, edits: [...(groups.get(server.name)?.edits ?? []), edit] });
    }
    if (groups.size === 0) return [];
    const [{ checkEdits }, pool] = await Promise.all([import("./check.ts"), this.#servers()]);
    return Promise.all([...groups.values()].map((group) => checkEdits(group, { context, config, pool }, tell)));
  }

  async vacate(folder: string): Promise<void> {
    await (await this.#pool)?.vacate(folder);
  }

  async close(): Promise<void> {
    await (await this.#pool)?.close();
  }
}
