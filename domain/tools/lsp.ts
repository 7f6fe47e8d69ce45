import { z } from "zod";
import { defineTool } from "./contract.ts";

const path = z.string().min(1);
const name = z
  .string()
  .trim()
  .min(1)
  .max(500)
  .regex(/^[^\0\r\n]*$/, "One line only");

/** Models cannot count columns, but they can copy a name from a numbered line. */
const place = {
  path,
  line: z.int().min(1),
  symbol: name.describe("A name, as written on that line"),
  occurrence: z.int().min(1).optional().describe("Which one, if the line has it more than once"),
};
const atPlace = z.strictObject(place);
export type SymbolPlace = z.infer<typeof atPlace>;

const query = <Input extends z.ZodType>(name: string, description: string, input: Input) =>
  defineTool({ name, description, place: "outpost", effect: "read", input });

export const lspDefinition = query("lsp_definition", "Find where a symbol is defined.", atPlace);
export const lspReferences = query("lsp_references", "Find every use of a symbol, and not its namesakes.", atPlace);
export const lspHover = query("lsp_hover", "Show a symbol's type and documentation.", atPlace);
export const lspOutline = query("lsp_outline", "List what a file declares, with lines.", z.strictObject({ path }));
export const lspSymbols = query(
  "lsp_symbols",
  "Find declarations in the workspace by name, or part of one.",
  z.strictObject({ query: name }),
);
export const lspDiagnostics = query(
  "lsp_diagnostics",
  "List all of a file's errors and warnings. An edit reports only new ones.",
  z.strictObject({ path }),
);
export const lspRename = defineTool({
  name: "lsp_rename",
  description: "Rename a symbol in every file that uses it, as one edit.",
  place: "outpost",
  effect: "edit",
  input: z.strictObject({ ...place, new_name: name.regex(/^\S+$/, "A name has no spaces") }),
});

export const LSP_TOOLS = [lspDefinition, lspReferences, lspHover, lspOutline, lspSymbols, lspDiagnostics, lspRename];

export const isLspTool = (name: string): boolean => LSP_TOOLS.some((tool) => tool.name === name);
