import { clip } from "../files/output.ts";
import type { Diagnostic } from "./answers.ts";
import type { Source } from "./source.ts";

export interface Problem {
  isError: boolean;
  line: number;
  column: number;
  /** The line that it is on. */
  text: string;
  message: string;
}

export const problemsIn = (source: Source, diagnostics: Diagnostic[]): Problem[] =>
  diagnostics
    .map(({ range, severity, code, message }) => ({
      isError: severity !== 2,
      ...source.show(range.start),
      message: clip(message.replace(/\s+/g, " "), 400) + (code ? ` (${code})` : ""),
    }))
    .sort((a, b) => a.line - b.line || a.column - b.column);

/** Those of `after` that `before` does not account for. An edit moves lines, so their numbers say nothing. */
export function newProblems(before: Problem[], after: Problem[]): Problem[] {
  let [old, fresh] = [before, after];
  for (const keyOf of [(each: Problem) => `${each.message}\n${each.text}`, (each: Problem) => each.message]) {
    const unmatched = new Map<string, Problem[]>();
    for (const problem of old) {
      const alike = unmatched.get(keyOf(problem)) ?? [];
      unmatched.set(keyOf(problem), alike);
      alike.push(problem);
    }
    fresh = fresh.filter((problem) => !unmatched.get(keyOf(problem))?.pop());
    old = [...unmatched.values()].flat();
  }
  return fresh;
}

export const problemLine = (path: string, { isError, line, column, message }: Problem): string =>
  `${path}:${line}:${column}: ${isError ? "error" : "warning"}: ${message}`;
