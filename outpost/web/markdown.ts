import { runInNewContext } from "node:vm";
import Turndown from "turndown";
import { ToolError } from "../tool.ts";

const CONVERSION_MS = 3000;

export function toMarkdown(html: string, base: URL): string {
  const turndown = new Turndown({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-" })
    .remove((node) => /^(script|style|noscript|template|svg|iframe)$/i.test(node.nodeName))
    .addRule("absolute link", {
      filter: "a",
      replacement(text, node) {
        const href = node.getAttribute("href");
        const url = href && !href.startsWith("#") ? URL.parse(href, base.href) : null;
        return url && /^https?:$/.test(url.protocol) && text.trim() ? `[${text.trim()}](${url})` : text;
      },
    })
    .addRule("image", { filter: "img", replacement: (_, node) => node.getAttribute("alt") ?? "" })
    .addRule("cell", { filter: ["td", "th"], replacement: (text) => ` ${text.trim().replaceAll("\n", " ")} |` })
    .addRule("row", { filter: "tr", replacement: (cells) => `\n|${cells}\n` });
  try {
    // Conversion is synchronous and holds up every other call; a script's timeout is the one way to stop it.
    return runInNewContext("convert()", { convert: () => turndown.turndown(html) }, { timeout: CONVERSION_MS });
  } catch (error) {
    if (!(error instanceof RangeError) && Object(error).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new ToolError("The page is too complex to convert. Download it with terminal_run and search it.");
  }
}
