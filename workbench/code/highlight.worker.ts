import { createHighlighterCore, type GrammarState } from "shiki/core";
import { createJavaScriptRegexEngine } from "shiki/engine/javascript";
import { bundledLanguages } from "shiki/langs";
import dark from "shiki/themes/github-dark-default.mjs";
import light from "shiki/themes/github-light-high-contrast.mjs";
import type { Chunk, Job, Token } from "./highlight.ts";

const CHUNK_LINES = 200;
/** A longer line, as in minified code, stays plain. */
const LONGEST_LINE = 1000;

/** Endings and file names that are not among shiki's own aliases. */
const ALIASES = new Map(
  Object.entries({
    h: "c",
    cc: "cpp",
    hpp: "cpp",
    htm: "html",
    svg: "xml",
    ex: "elixir",
    exs: "elixir",
    pl: "perl",
    env: "dotenv",
    patch: "diff",
    gradle: "groovy",
    webmanifest: "json",
    gemfile: "ruby",
  }),
);
const grammars = new Map(Object.entries(bundledLanguages));

// The content security policy forbids compiling WebAssembly, which the default engine needs.
const ready = createHighlighterCore({
  themes: [dark, light],
  engine: createJavaScriptRegexEngine({ forgiving: true }),
});
const wanted = new Set<number>();
const send = (chunk: Chunk) => postMessage(chunk);

async function run({ id, code, language, from }: Job): Promise<void> {
  const ending =
    language
      .toLowerCase()
      .split(/[./\\]/)
      .at(-1) ?? "";
  const lang = ALIASES.get(ending) ?? ending;
  const grammar = grammars.get(lang);
  if (!grammar) return;
  const shiki = await ready;
  if (!shiki.getLoadedLanguages().includes(lang)) await shiki.loadLanguage(grammar);
  const lines = code.split(/\r?\n/);
  let grammarState: GrammarState | undefined;
  for (let start = 0; start < lines.length && wanted.has(id); start += CHUNK_LINES) {
    const result = shiki.codeToTokens(lines.slice(start, start + CHUNK_LINES).join("\n"), {
      lang,
      themes: { light: "github-light-high-contrast", dark: "github-dark-default" },
      defaultColor: "light-dark()",
      tokenizeMaxLineLength: LONGEST_LINE,
      grammarState,
    });
    grammarState = result.grammarState;
    const skipped = Math.max(0, from - start);
    const tokens = result.tokens
      .slice(skipped)
      .map((line) => line.map(({ content, htmlStyle }): Token => [content, htmlStyle?.color]));
    if (tokens.length > 0) send({ id, start: start + skipped, lines: tokens });
    // Other jobs, and the news that this one is no longer wanted, get their turn.
    await new Promise((resume) => setTimeout(resume));
  }
}

addEventListener("message", ({ data }: MessageEvent<Job | number>) => {
  if (typeof data === "number") wanted.delete(data);
  else {
    wanted.add(data.id);
    // Code whose grammar cannot be fetched stays plain.
    run(data).catch(console.warn);
  }
});
