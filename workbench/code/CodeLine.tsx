import { memo } from "react";
import type { TokenLine } from "./highlight.ts";

/** One line's text, coloured once its tokens are there. */
export const CodeLine = memo(({ text, tokens }: { text: string; tokens: TokenLine | undefined }) =>
  tokens
    ? tokens.map(([content, color], index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a token is its place in the line
        <span key={index} style={{ color }}>
          {content}
        </span>
      ))
    : text,
);
