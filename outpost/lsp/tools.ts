import { ZodError } from "zod";
import { failure, type ToolResult } from "../../domain/tools/result.ts";
import type { Asking } from "./asking.ts";
import { Refused } from "./pool.ts";
import { definition, diagnostics, hover, outline, references, symbols } from "./queries.ts";
import { rename } from "./rename.ts";

const TOOLS: Record<string, (input: never, asking: Asking) => Promise<ToolResult | string>> = {
  lsp_definition: definition,
  lsp_references: references,
  lsp_hover: hover,
  lsp_outline: outline,
  lsp_symbols: symbols,
  lsp_diagnostics: diagnostics,
  lsp_rename: rename,
};

export async function runTool(name: string, input: never, asking: Asking): Promise<ToolResult> {
  try {
    const result = (await TOOLS[name]?.(input, asking)) ?? failure(`This outpost has no tool named ${name}.`);
    return typeof result === "string" ? { ok: true, output: result } : result;
  } catch (error) {
    if (error instanceof Refused) return { ...failure(error.message), denied: true };
    if (error instanceof ZodError) return failure("The language server's answer does not follow the protocol.");
    throw error;
  }
}
