import { z } from "zod";

// A result's `data`, for a person who browses through `outpostExec`. Paths are relative to the workspace root.

export const listEntry = z.object({
  path: z.string(),
  kind: z.enum(["file", "directory", "symlink"]),
  ignored: z.boolean(),
});
export type ListEntry = z.infer<typeof listEntry>;

/** In tree order: a folder, then what is in it; folders before files. */
export const fileListData = z.object({ entries: z.array(listEntry), truncated: z.boolean() });
export type FileListData = z.infer<typeof fileListData>;

export const fileReadData = z.object({
  path: z.string(),
  /** The whole file's size. */
  bytes: z.int(),
  /** Then `text` is empty. */
  binary: z.boolean(),
  /** Without line numbers or BOM, and with the file's own line endings. */
  text: z.string(),
  firstLine: z.int(),
  /** The `offset` that reads on; `null` at the end of the file. */
  nextOffset: z.int().nullable(),
});
export type FileReadData = z.infer<typeof fileReadData>;

export const searchHit = z.object({
  path: z.string(),
  line: z.int(),
  text: z.string(),
  /** A line near a match, not a match. */
  context: z.literal(true).optional(),
});
export type SearchHit = z.infer<typeof searchHit>;

/** `paths` names the matching files in every mode; `hits` is empty unless the output mode is `content`. */
export const fileSearchData = z.object({
  hits: z.array(searchHit),
  paths: z.array(z.string()),
  truncated: z.boolean(),
});
export type FileSearchData = z.infer<typeof fileSearchData>;
