import { fileURLToPath } from "node:url";
import { z } from "zod";

// The parts of a server's answers that are used. A server is another program, so they are parsed.

const position = z.object({ line: z.int().min(0), character: z.int().min(0) });
const range = z.object({ start: position, end: position });
const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (value == null ? [] : [value].flat()), z.array(item));

export function pathOf(uri: string): string | undefined {
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}

const location = z.object({ uri: z.string(), range });
export type Location = z.infer<typeof location>;
const link = z
  .object({ targetUri: z.string(), targetSelectionRange: range })
  .transform((given) => ({ uri: given.targetUri, range: given.targetSelectionRange }));
export const locations = listOf(z.union([location, link]));

export const hover = z
  .object({ contents: listOf(z.union([z.string(), z.object({ value: z.string() }).transform(({ value }) => value)])) })
  .nullish();

const symbol = z.object({
  name: z.string(),
  kind: z.int(),
  containerName: z.string().nullish(),
  range: range.optional(),
  selectionRange: range.optional(),
  location: location.optional(),
  get children() {
    return z.array(symbol).nullish();
  },
});
export type DeclaredSymbol = z.infer<typeof symbol>;
export const symbols = listOf(symbol);

const diagnostic = z.object({
  range,
  severity: z.int().nullish(),
  code: z.union([z.string(), z.number()]).nullish(),
  message: z.string(),
});
export type Diagnostic = z.infer<typeof diagnostic>;
export const pulled = z.object({ items: listOf(diagnostic) });
export const published = z.object({ uri: z.string(), version: z.int().nullish(), diagnostics: listOf(diagnostic) });

const tsPosition = z
  .object({ line: z.int(), offset: z.int() })
  .transform(({ line, offset }) => ({ line: line - 1, character: offset - 1 }));
export const tsDiagnostics = z.object({
  body: z.array(
    z
      .object({ start: tsPosition, end: tsPosition, text: z.string(), code: z.int().optional(), category: z.string() })
      .transform(({ start, end, text, code, category }) => ({
        range: { start, end },
        severity: ["error", "warning"].indexOf(category) + 1 || 4,
        code,
        message: text,
      })),
  ),
});

const textEdits = z.array(z.object({ range, newText: z.string() }));
export type TextEdits = z.infer<typeof textEdits>;
export const workspaceEdit = z
  .object({
    changes: z.record(z.string(), textEdits).nullish(),
    documentChanges: z
      .array(
        z.union([
          z.object({ textDocument: z.object({ uri: z.string() }), edits: textEdits }),
          z.object({ kind: z.string() }),
        ]),
      )
      .nullish(),
  })
  .nullish();
