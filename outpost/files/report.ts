import type { ToolResult } from "../../domain/tools/result.ts";
import type { ContentEdit } from "./commit.ts";
import { cutDiff } from "./diff.ts";
import { plural } from "./output.ts";

/** The model wrote the change itself, and only needs to see that it landed in the right place. */
const MODEL_DIFF_BYTES = 4096;

function summary({ path, before, after, diff, additions, deletions }: ContentEdit, note: string): string {
  if (before === null) return `Created ${path} (${plural(additions, "line")}).`;
  if (after === null) return `Deleted ${path}.`;
  return `Edited ${path} (+${additions} -${deletions}).${note}\n${cutDiff(diff.split("\n"), MODEL_DIFF_BYTES)}`;
}

export const reportEdit = (edit: ContentEdit, note?: string): ToolResult => ({
  ok: true,
  output: summary(edit, note ? ` ${note}` : ""),
  edits: [edit],
});
