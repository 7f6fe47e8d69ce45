import { z } from "zod";
import { LIMITS } from "../limits.ts";
import { byteLength, clipBytes } from "../text.ts";

const sha256 = z.string().regex(/^[0-9a-f]{64}$/);

/** An outpost always sends `base64`; the Habitat moves large ones to the blob table. */
const bytes = z.union([z.object({ base64: z.string() }), z.object({ blob: sha256 })]);
export type Bytes = z.infer<typeof bytes>;

/** The outermost folder that had to be created for the edit. */
const madeFolder = z.string().optional();

/** Paths are real paths, relative to the workspace root, with `/`. */
export const fileEdit = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("content"),
    path: z.string(),
    /** Hashes of the whole file; `null` when it did not, or no longer does, exist. */
    before: sha256.nullable(),
    after: sha256.nullable(),
    /** Replacing `removed` by `inserted` at byte `at` turns before into after, so a small edit stays small. */
    at: z.int().min(0),
    removed: bytes,
    inserted: bytes,
    /** Permission bits, to bring a deleted file back as it was. */
    mode: z.int().optional(),
    /** The entry is a symbolic link, and its "content" is the link's target. */
    symlink: z.literal(true).optional(),
    /** Unified hunks for display, from the first `@@`; may be cut. */
    diff: z.string(),
    additions: z.int(),
    deletions: z.int(),
    madeFolder,
  }),
  z.object({ kind: z.literal("move"), path: z.string(), to: z.string(), madeFolder }),
]);
export type FileEdit = z.infer<typeof fileEdit>;

const grants = z.array(z.object({ tool: z.string(), pattern: z.string() }));

export const toolResult = z.object({
  ok: z.boolean(),
  /** For the model. Never empty. */
  output: z.string(),
  edits: z.array(fileEdit).optional(),
  /** What language servers said of the edits. `output` ends with it. */
  diagnostics: z.string().optional(),
  /** For the user alone, and stored as a notice of its own. */
  notice: z.string().optional(),
  exitCode: z.int().optional(),
  /** The call may or may not have had its effect. */
  interrupted: z.literal(true).optional(),
  /** Anima itself refused the call: by the mode, a rule, or for want of anyone to ask. */
  denied: z.literal(true).optional(),
  /** Nothing was done: a real path or a language server needs the user's approval. The text says which, and why. */
  needsApproval: z.object({ reason: z.string(), subject: z.string(), grants: grants.optional() }).optional(),
  /** Scoped rules for the files that the call touched, other than its `knownRules`. */
  rules: z.array(z.object({ id: z.string(), path: z.string(), content: z.string() })).optional(),
  /** The result as structured data, only for a call that asks for it. Never stored. */
  data: z.unknown().optional(),
});
export type ToolResult = z.infer<typeof toolResult>;

export const failure = (output: string): ToolResult => ({ ok: false, output });

const CUT_NOTE = "\n[Cut: the output was too long. Ask for less at a time.]";

/** Well-formed, never empty, and within the limit. */
export function capOutput(text: string): string {
  const output = text.toWellFormed();
  if (!output.trim()) return "(no output)";
  if (output.length * 3 <= LIMITS.toolOutputBytes || byteLength(output) <= LIMITS.toolOutputBytes) return output;
  return clipBytes(output, LIMITS.toolOutputBytes - CUT_NOTE.length) + CUT_NOTE;
}
