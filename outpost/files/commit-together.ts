import { messageOf } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { ResolvedPath } from "../sandbox.ts";
import { ToolError } from "../tool.ts";
import { type ContentEdit, commitContent } from "./commit.ts";
import { cutDiff } from "./diff.ts";

export interface Rewrite {
  file: ResolvedPath;
  before: Buffer;
  after: Buffer;
}

/** Rewrites all of the files or none. Call it inside `exclusively`. */
export async function commitTogether(rewrites: Rewrite[], signal: AbortSignal): Promise<ContentEdit[]> {
  const changed = rewrites.filter(({ before, after }) => !before.equals(after));
  // The record of all of them travels in one message, as one file's does.
  if (changed.reduce((sum, { before, after }) => sum + before.length + after.length, 0) > 2 * LIMITS.editedFileBytes) {
    throw new ToolError(`One edit may change files of ${LIMITS.editedFileBytes} bytes in all. Nothing was changed.`);
  }
  const made: (Rewrite & { edit: ContentEdit })[] = [];
  for (const rewrite of changed) {
    try {
      made.push({ ...rewrite, edit: await commitContent(rewrite.file, rewrite, signal) });
    } catch (error) {
      const stuck: string[] = [];
      for (const { file, before, after } of made) {
        const back = { before: after, after: before };
        await commitContent(file, back, new AbortController().signal).catch(() => stuck.push(file.relative));
      }
      const outcome = stuck.length ? `These could not be put back: ${stuck.join(", ")}.` : "Nothing was changed.";
      throw new ToolError(`${rewrite.file.relative} could not be changed (${messageOf(error)}). ${outcome}`);
    }
  }
  return made.map(({ edit }) => ({ ...edit, diff: cutDiff(edit.diff.split("\n"), LIMITS.diffBytes / made.length) }));
}
