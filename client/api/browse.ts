import type { FileListData, FileReadData, FileSearchData, ListEntry, SearchHit } from "../../domain/tools/data.ts";
import type { HabitatConnection } from "./connection.ts";
import { OUTPOST_EXEC } from "./operations.ts";

/** The outpost answered, and its answer is no: the path is missing, say, or holds a secret. */
export class Declined extends Error {}

export interface Found {
  /** Files whose name has the text. */
  paths: string[];
  hits: SearchHit[];
  truncated: boolean;
}

export const FOLDER_ENTRIES = 20_000;

/** Matches at least the names that contain `text` in any letter case, and gives no character of it a glob's meaning. */
export const nameGlob = (text: string): string =>
  `**/*${text.replace(/[^/\d]/g, (unit) => (/[a-z]/i.test(unit) ? `[${unit.toLowerCase()}${unit.toUpperCase()}]` : /\p{L}/u.test(unit) ? unit : "?"))}*`;

/** A conversation's workspace, read through its outpost. Each read waits out a broken link to the Habitat. */
export class WorkspaceBrowser {
  constructor(
    private readonly habitat: HabitatConnection,
    private readonly conversationId: string,
  ) {}

  list(path: string): Promise<FileListData> {
    return this.#exec("file_list", { path, max_depth: 1, limit: FOLDER_ENTRIES });
  }

  read(path: string, offset: number, limit: number): Promise<FileReadData> {
    return this.#exec("file_read", { path, offset, limit });
  }

  async search(text: string): Promise<Found> {
    const [names, lines] = await Promise.all([
      this.#exec<FileSearchData>("file_search", { glob: nameGlob(text), limit: 50 }),
      this.#exec<FileSearchData>("file_search", { pattern: text, literal: true, ignore_case: true, limit: 100 }),
    ]);
    const paths = names.paths.filter((path) => path.toLowerCase().includes(text.toLowerCase()));
    return { paths, hits: lines.hits, truncated: names.truncated || lines.truncated };
  }

  async #exec<Data>(tool: string, args: object): Promise<Data> {
    const variables = { conversationId: this.conversationId, tool, args };
    const answer = await this.habitat.persist(() => this.habitat.request(OUTPOST_EXEC, variables));
    if (!answer) throw new Error("The connection was closed.");
    const { ok, output, data } = answer.outpostExec;
    if (!ok || !data) throw new Declined(output);
    return data as Data;
  }
}

export interface TreeRow extends ListEntry {
  depth: number;
  /** Among its siblings, from 1. */
  place: number;
  siblings: number;
}

/** The rows that show when the `expanded` folders are open. The root is `.`. */
export function treeRows(entriesOf: (folder: string) => ListEntry[], expanded: ReadonlySet<string>): TreeRow[] {
  const rows: TreeRow[] = [];
  const visit = (folder: string, depth: number) => {
    const entries = entriesOf(folder);
    for (const [index, { path, kind, ignored }] of entries.entries()) {
      rows.push({ path, kind, ignored, depth, place: index + 1, siblings: entries.length });
      if (kind === "directory" && expanded.has(path)) visit(path, depth + 1);
    }
  };
  visit(".", 0);
  return rows;
}
