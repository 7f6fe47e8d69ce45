import { chmodSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { applyEdits, modify } from "jsonc-parser";
import type { z } from "zod";
import { hasCode } from "../../domain/errors.ts";
import { parseJsonc } from "../../domain/jsonc.ts";
import { privateFolder } from "./paths.ts";

function readText(path: string): string {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (hasCode(error, "ENOENT")) return "";
    throw error;
  }
}

/** A missing or empty file reads as `{}`. */
export function readConfig<Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> {
  return parseJsonc(readText(path), schema, path);
}

/** Sets top-level keys, keeping the file's other keys and comments. A failed write leaves the old file. */
export function updateConfig(path: string, values: Record<string, unknown>): void {
  let text = readText(path).trim() || "{}";
  for (const [key, value] of Object.entries(values)) {
    text = applyEdits(text, modify(text, [key], value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }));
  }
  writePrivateFile(path, `${text}\n`);
}

export function writePrivateFile(path: string, content: string): void {
  privateFolder(dirname(path));
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, content, { mode: 0o600, flush: true });
    chmodSync(temporary, 0o600);
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}
