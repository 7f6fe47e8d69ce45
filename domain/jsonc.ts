import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { z } from "zod";
import { AnimaError } from "./errors.ts";

/** Reads JSON as people write it, with comments and trailing commas. Errors name `source` and the line or key. */
export function parseJsonc<Schema extends z.ZodType>(text: string, schema: Schema, source: string): z.output<Schema> {
  if (text.includes("\0")) throw new AnimaError("BAD_INPUT", `${source} is not UTF-8 text. Save it as UTF-8.`);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first) {
    const line = text.slice(0, first.offset).split("\n").length;
    throw new AnimaError("BAD_INPUT", `${source}, line ${line}: invalid JSON (${printParseErrorCode(first.error)})`);
  }
  const parsed = schema.safeParse(value ?? {});
  if (!parsed.success) throw new AnimaError("BAD_INPUT", `${source}:\n${z.prettifyError(parsed.error)}`);
  return parsed.data;
}
