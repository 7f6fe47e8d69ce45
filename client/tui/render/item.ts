import type { AssistantItem, Item } from "../../../domain/transcript/items.ts";
import { formatUsage } from "../../../domain/transcript/plain-text.ts";
import { MarkdownStream } from "./markdown-stream.ts";
import { bold, chop, cyan, dim, hang, italic, red, safe, shorten, wrap, yellow } from "./style.ts";
import { toolRows } from "./tool.ts";

export { renderApproval } from "./tool.ts";

export interface Layout {
  width: number;
  /** Nothing is folded: reasoning, output, diffs and details are whole. */
  expanded?: boolean;
}

const NOTICES = { info: ["· ", dim], warning: ["! ", yellow], error: ["✗ ", red] } as const;

export function reasoningRows({ reasoning }: AssistantItem, { width, expanded }: Layout): string[] {
  const text = safe(expanded ? reasoning : reasoning.slice(0, 1000)).trim();
  if (!text) return [];
  const rows = expanded ? wrap(text, width - 2) : [shorten(`Thought: ${text.replace(/\s+/g, " ")}`, width - 2)];
  return hang(dim("~ "), rows.map(italic).map(dim));
}

export const abandonedRows = ({ role }: AssistantItem, width: number): string[] =>
  role === "abandoned" ? wrap(yellow("✗ This answer broke off and was abandoned."), width) : [];

export const usageRows = ({ turnUsage }: AssistantItem, width: number): string[] =>
  turnUsage ? wrap(dim(formatUsage(turnUsage)), width) : [];

export function renderMarkdown(text: string, width: number): string[] {
  const stream = new MarkdownStream();
  return [...stream.push(`${text}\n`, width), ...stream.tail(width)];
}

/** Rows no wider than `width`, whose only escapes are colours of our own. */
export function renderItem(item: Item, layout: Layout): string[] {
  const { width, expanded = false } = layout;
  switch (item.role) {
    case "user": {
      const images = item.images?.length ? [dim(`[images: ${item.images.length}]`)] : [];
      const rows = safe(item.text)
        .split("\n")
        .flatMap((line) => (line.startsWith(" ") ? chop : wrap)(line, width - 2));
      return hang(cyan("› "), [...rows.map(bold), ...images]);
    }
    case "assistant":
    case "abandoned":
      return [
        ...reasoningRows(item, layout),
        ...renderMarkdown(item.text, width),
        ...abandonedRows(item, width),
        ...usageRows(item, width),
      ];
    case "tool":
      return toolRows(item, width, expanded);
    case "notice": {
      const [mark, paint] = NOTICES[item.level];
      const text = expanded && item.detail ? `${item.text}\n${item.detail}` : item.text;
      return hang(mark, wrap(safe(text), width - 2)).map(paint);
    }
  }
}
