import "./code.css";
import { Image } from "lucide-react";
import type { MarkedToken, Token, Tokens } from "marked";
import { createElement, Fragment, memo, type ReactNode, use, useRef } from "react";
import { t } from "../app/i18n.ts";
import { ConversationContext } from "../conversation/context.ts";
import { type Blocks, lexBlocks } from "./blocks.ts";
import { CodeBlock } from "./CodeBlock.tsx";
import { FileLink } from "./FileLink.tsx";

/** A path with a folder or a line, or a bare name with a familiar ending: `console.log` is neither. */
const PATH = /^((?:[\p{L}\w.@-]*\/)*[\p{L}\w.@-]+\.[a-z]\w{0,9})(?::(\d+)(?:[:-]\d+)?)?$/iu;
const FAMILIAR = /\.([cm]?[jt]sx?|py|rs|go|java|rb|c|h|cpp|css|html|md|json|ya?ml|toml|sh|sql|txt)$/;

function InlineCode({ text }: { text: string }) {
  const [, path, line] = PATH.exec(text) ?? [];
  const code = <code>{text}</code>;
  if (!path || !(line || path.includes("/") || FAMILIAR.test(path)) || !use(ConversationContext)) return code;
  return (
    <FileLink path={path} line={line ? Number(line) : undefined}>
      {code}
    </FileLink>
  );
}

function Link({ href, children }: { href: string; children: ReactNode }) {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/** Only the entity itself reaches the parser, never markup. */
const decode = (text: string): string =>
  text.replace(/&#?\w+;/g, (entity) => new DOMParser().parseFromString(`<p>${entity}`, "text/html").body.textContent);

const all = (nodes: ReactNode[]): ReactNode => createElement(Fragment, null, ...nodes);
const children = (tokens: Token[]): ReactNode => all(tokens.map(render));
const row = (tag: "th" | "td", cells: Tokens.TableCell[]) => (
  <tr>
    {all(cells.map(({ align, tokens }) => createElement(tag, { style: { textAlign: align } }, children(tokens))))}
  </tr>
);

function render(lexed: Token): ReactNode {
  const token = lexed as MarkedToken;
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{children(token.tokens)}</p>;
    case "heading":
      return createElement(`h${Math.min(token.depth + 1, 6)}`, null, children(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return createElement(token.type, null, children(token.tokens));
    case "br":
    case "hr":
      return createElement(token.type);
    case "code":
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/, 1)[0]} />;
    case "codespan":
      return <InlineCode text={token.text} />;
    case "list":
      return token.ordered ? (
        <ol start={token.start || 0}>{children(token.items)}</ol>
      ) : (
        <ul>{children(token.items)}</ul>
      );
    case "list_item":
      return <Block token={token} />;
    case "checkbox":
      return <input type="checkbox" checked={token.checked} disabled aria-label={t("Done", "已完成")} />;
    case "table":
      return (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls sideways
        <div className="markdown-table" tabIndex={0}>
          <table>
            <thead>{row("th", token.header)}</thead>
            <tbody>{all(token.rows.map((cells) => row("td", cells)))}</tbody>
          </table>
        </div>
      );
    case "link":
      return <Link href={token.href}>{children(token.tokens)}</Link>;
    case "image":
      // Fetching it would tell its server whatever the model put in the address.
      return (
        <Link href={token.href}>
          <Image />
          {token.text || t("Image", "图片")}
        </Link>
      );
    case "html":
      return token.block ? <p className="markdown-raw">{token.raw.trimEnd()}</p> : token.raw;
    case "text":
      return token.tokens ? children(token.tokens) : decode(token.text);
    case "escape":
      return token.text;
  }
}

const Block = memo(
  ({ token }: { token: Token }) =>
    token.type === "list_item" ? <li>{children(token.tokens ?? [])}</li> : render(token),
  ({ token: a }, { token: b }) => a === b || (a.type === "list_item" && a.raw === b.raw && !a.raw.includes("]")),
);

/** A model's text. Nothing in it can run, load anything, or become markup of its own. */
export const Markdown = memo(({ text }: { text: string }) => {
  const blocks = useRef<Blocks>(undefined);
  blocks.current = lexBlocks(text, blocks.current);
  return (
    <div className="markdown">
      {blocks.current.tokens.map((token, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: blocks are only ever appended
        <Block key={index} token={token} />
      ))}
    </div>
  );
});
