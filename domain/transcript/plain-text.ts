import type { Usage } from "../model/types.ts";
import { clip, plainText } from "../text.ts";
import type { Item } from "./items.ts";

const SUBJECT_KEYS = [
  "command",
  "pattern",
  "glob",
  "url",
  "question",
  "action",
  "goal",
  "query",
  "title",
  "name",
  "symbol",
  "path",
];

/** The argument that says most about a call: its command, pattern or path. */
export function callSubject(args: unknown): string {
  if (!args || typeof args !== "object") return "";
  const fields = args as Record<string, unknown>;
  const subject = SUBJECT_KEYS.map((key) => fields[key]).find((value) => typeof value === "string") ?? "";
  const to = fields.to ?? fields.new_name;
  return typeof to === "string" ? `${subject} → ${to}` : subject;
}

export function describeCall(name: string, args: unknown): string {
  const line = `${name} ${callSubject(args)}`.trim();
  const start = clip(line, 200).split("\n", 1)[0] ?? "";
  return start === line ? line : `${start} …`;
}

export function formatTokens(count: number): string {
  if (count < 1000) return String(count);
  return count < 1e6 ? `${(count / 1000).toFixed(count < 1e5 ? 1 : 0)}k` : `${(count / 1e6).toFixed(1)}M`;
}

export const formatCost = (cost: number | null): string =>
  cost === null ? "cost unknown" : `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;

export function formatUsage({ input, output, cacheRead, cost, estimated }: Usage): string {
  const cached = cacheRead ? ` (${formatTokens(cacheRead)} cached)` : "";
  return `${estimated ? "about " : ""}${formatTokens(input)} in${cached}, ${formatTokens(output)} out, ${formatCost(cost)}`;
}

const indent = (text: string): string => text.trimEnd().replace(/^/gm, "    ");

function itemText(item: Item): string {
  switch (item.role) {
    case "user":
      return item.text.replace(/^/gm, "> ");
    case "assistant":
      return item.text;
    case "abandoned":
      return `[abandoned]\n${indent(item.text)}`;
    case "notice":
      return `[${item.level}] ${item.text}`;
    case "tool": {
      const mark = item.result ? (item.result.ok ? "✓" : "✗") : "…";
      const resolution = item.resolution ? ` (${item.resolution.decision}, by ${item.resolution.by})` : "";
      return `${mark} ${item.text}${resolution}\n${indent(item.result?.output ?? item.live)}`.trimEnd();
    }
  }
}

/** An item for a terminal or a log file, free of escapes. */
export const toPlainText = (item: Item): string => plainText(itemText(item));
