import type { HLJSApi } from "highlight.js";
import { blue, chop, cyan, dim, green, hasColour, magenta, type Paint, red, yellow } from "./style.ts";

/** Minified code stays plain. */
const LONGEST_LINE = 1000;

const SCOPES: [RegExp, Paint][] = [
  [/comment|quote|meta/, dim],
  [/string|regexp|addition/, green],
  [/keyword|name|selector/, magenta],
  [/number|literal|symbol|bullet/, yellow],
  [/title|section/, blue],
  [/type|built_in|attr|variable/, cyan],
  [/deletion/, red],
];
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', "#x27": "'", "#39": "'", nbsp: " " };

/** Only these few: a numeric entity could name a control character. */
export const decode = (text: string): string =>
  text.replace(/&(amp|lt|gt|quot|#x27|#39|nbsp);/g, (entity, name: string) => ENTITIES[name] ?? entity);

let highlighter: HLJSApi | undefined;

export const needsHighlighter = (markdown: string): boolean => !highlighter && hasColour() && markdown.includes("```");

/** Until this is done, code is plain. */
export async function loadHighlighter(): Promise<void> {
  highlighter = (await import("highlight.js/lib/common")).default;
}

function coloured(lines: string[], language: string): string[] {
  if (!highlighter?.getLanguage(language) || lines.some(({ length }) => length > LONGEST_LINE)) return lines;
  const { value } = highlighter.highlight(lines.join("\n"), { language, ignoreIllegals: true });
  const paints: (Paint | undefined)[] = [];
  const painted = value.replace(/<span class="([^"]*)">|<\/span>|[^<]+/g, (piece, scope?: string) => {
    if (scope) paints.push(SCOPES.find(([pattern]) => pattern.test(scope))?.[1]);
    else if (piece === "</span>") paints.pop();
    else return (paints.at(-1) ?? String)(decode(piece));
    return "";
  });
  return painted.split("\n");
}

/** `before` is the lines just above, which tell whether these are inside a comment or a string. */
export const codeRows = (lines: string[], language: string, width: number, before: string[] = []): string[] =>
  lines.length === 0
    ? []
    : coloured([...before, ...lines], language)
        .slice(before.length)
        .flatMap((line) => chop(line, width - 2))
        .map((row) => `  ${row}`);
