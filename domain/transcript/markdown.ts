import type { ConversationState } from "../conversation/state.ts";
import { plainText } from "../text.ts";
import type { Item, ToolItem } from "./items.ts";
import { formatUsage } from "./plain-text.ts";

/** Text that reads as it was written, on one line. */
const literal = (text: string): string =>
  plainText(text)
    .replace(/[\\`*_[\]<>&~|#]/g, "\\$&")
    .replaceAll("\n", " ");

function fenced(content: string, language = ""): string {
  const text = plainText(content).trimEnd();
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})\s*([\w+#-]*)/;
// In a table a bar ends a code span, so a span with one is treated as prose.
const INLINE = /\\.|(`+)(?!`)[^|`]+\1(?!`)|[<[`]/g;

/** A message keeps its Markdown, except what could load, run or swallow something: HTML, links, open fences. */
function prose(text: string): string {
  const lines: string[] = [];
  let block: { fence: string; language: string; lines: string[] } | undefined;
  const close = () => {
    if (block) lines.push(fenced(block.lines.join("\n"), block.language));
    block = undefined;
  };
  for (const line of plainText(text).trimEnd().split("\n")) {
    const [, fence, language = ""] = FENCE.exec(line) ?? [];
    if (block && fence?.startsWith(block.fence) && line.trim() === fence) close();
    else if (block) block.lines.push(line);
    else if (fence) block = { fence, language, lines: [] };
    else lines.push(line.replace(INLINE, (match) => (match.length > 1 ? match : `\\${match}`)));
  }
  close();
  return lines.join("\n");
}

function toolBlocks({ text, args, result, resolution, live }: ToolItem): string[] {
  const outcome = result ? (result.ok ? "done" : "failed") : "unfinished";
  const decision = resolution ? `, ${literal(`${resolution.decision} by ${resolution.by}`)}` : "";
  const output = result?.output ?? live;
  return [
    `### ${literal(text)} (${outcome}${decision})`,
    fenced(JSON.stringify(args ?? {}, null, 2), "json"),
    output && fenced(output),
  ];
}

function blocks(item: Item): string[] {
  switch (item.role) {
    case "user":
      return [`## User, ${item.at}`, prose(item.text), item.images?.length ? `*Images: ${item.images.length}*` : ""];
    case "assistant":
    case "abandoned":
      return [
        item.role === "assistant" ? "## Assistant" : "## Assistant (abandoned)",
        item.reasoning && fenced(item.reasoning, "reasoning"),
        prose(item.text),
        item.turnUsage ? `*${formatUsage(item.turnUsage)}*` : "",
      ];
    case "tool":
      return toolBlocks(item);
    case "notice":
      return [`> **${item.level}:** ${literal(item.text)}`, item.detail ? fenced(item.detail) : ""];
  }
}

export function toMarkdown(
  id: string,
  { title, createdAt, workspace, usage }: ConversationState,
  items: Item[],
): string {
  const facts = [
    `Conversation ${id}, started ${createdAt}`,
    ...(workspace ? [`Workspace ${workspace.root} on ${workspace.hostname}`] : []),
    formatUsage(usage),
  ];
  const head = [`# ${literal(title ?? "Untitled")}`, facts.map((fact) => `- ${literal(fact)}`).join("\n")];
  return `${[...head, ...items.flatMap(blocks)].filter(Boolean).join("\n\n")}\n`;
}
