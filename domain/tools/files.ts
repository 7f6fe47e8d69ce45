import { z } from "zod";
import { defineTool } from "./contract.ts";

const path = z.string().min(1);
const count = z.int().min(1);

export const fileList = defineTool({
  name: "file_list",
  description: "List the paths under a folder. Ignored folders are named but not entered.",
  place: "outpost",
  effect: "read",
  input: z.strictObject({
    path: z.string().default("."),
    max_depth: count.default(3),
    limit: count.default(500),
  }),
});

export const fileRead = defineTool({
  name: "file_read",
  description: "Read a text file as numbered lines, up to 2000 lines or 50 KB from line `offset`.",
  place: "outpost",
  effect: "read",
  input: z.strictObject({ path, offset: count.default(1), limit: count.optional() }),
});

export const fileSearch = defineTool({
  name: "file_search",
  description:
    "Search file contents with a ripgrep regex, or omit `pattern` to find files by `glob`. Skips secrets, and ignored files unless `path` names them.",
  place: "outpost",
  effect: "read",
  input: z.strictObject({
    pattern: z.string().optional(),
    path: z.string().default("."),
    glob: z.string().optional().describe("e.g. *.ts or src/**/test_*.py"),
    literal: z.boolean().optional(),
    ignore_case: z.boolean().optional(),
    context: z.int().min(0).max(100).optional().describe("Lines around each match"),
    limit: count.default(100),
    output_mode: z.enum(["content", "files_only", "count"]).default("content"),
  }),
});

export const filePatch = defineTool({
  name: "file_patch",
  description:
    "Replace one exact passage in a file. Copy `old_string` from the file without line numbers, with enough lines to be unique.",
  place: "outpost",
  effect: "edit",
  input: z.strictObject({
    path,
    old_string: z.string(),
    new_string: z.string(),
    replace_all: z.boolean().default(false),
  }),
});

export const fileWrite = defineTool({
  name: "file_write",
  description: "Create a file, with its folders, or replace one whole. Prefer file_patch for existing files.",
  place: "outpost",
  effect: "edit",
  input: z.strictObject({ path, content: z.string() }),
});

export const fileMove = defineTool({
  name: "file_move",
  description: "Move or rename a file or folder. Without `to`, delete the file.",
  place: "outpost",
  effect: "edit",
  input: z.strictObject({ path, to: path.optional() }),
});

export const agentsMdRead = defineTool({
  name: "agents_md_read",
  description: "Read the root AGENTS.md, the project's guide for agents.",
  place: "outpost",
  effect: "read",
  input: z.strictObject({}),
});

export const agentsMdWrite = defineTool({
  name: "agents_md_write",
  description: "Replace the root AGENTS.md.",
  place: "outpost",
  effect: "edit",
  input: z.strictObject({ content: z.string() }),
});
