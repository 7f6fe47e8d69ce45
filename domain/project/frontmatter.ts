/** Keys are in lower case, without `-` and `_`. Every scalar is a string. */
export type Fields = ReadonlyMap<string, unknown>;

export interface Document {
  fields: Fields;
  body: string;
  /** Why the fields may not be what their author meant. */
  doubt?: string;
}

const KEY = /^["']?([\w-]+)["']?[ \t]*:(.*)$/s;
/** In these, ` #` is more likely an issue's number than a comment, and brackets are not a list. */
const PROSE = new Set(["description", "whentouse", "argumenthint"]);

const unquote = (text: string): string => text.replace(/^["']|["']$/g, "");

/** Key by key, because real frontmatter is often invalid YAML, and one bad value must not cost the others. */
async function readValue(key: string, source: string): Promise<unknown> {
  const prose = PROSE.has(key);
  const text = (prose ? source : source.replace(/\s#.*/g, "")).trim();
  if (/^("[^"\\\n]*"|'[^'\n]*')$/.test(text)) return unquote(text);
  // To YAML, a glob's leading `*` is an alias and its `!` a tag.
  if (!prose && text.startsWith("- ")) return text.split("\n").map((line) => line.replace(/^\s*-\s*/, ""));
  if ((prose ? /^["'|>]/ : /^["'|>[{]|\n/).test(text) || (!prose && /^\s*\n\s*\S/.test(source))) {
    const { default: yaml } = await import("yaml");
    try {
      const options = { schema: "failsafe", uniqueKeys: false, logLevel: "error" } as const;
      return yaml.parse(`value: ${source.replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length))}`, options).value;
    } catch {
      // It is read as plain text instead.
    }
  }
  return prose ? text.replace(/\s+/g, " ") : text.replace(/^\[(.*)\]$/s, "$1");
}

/** `text` has neither BOM nor CRLF. */
export async function parseDocument(text: string): Promise<Document> {
  const fields = new Map<string, unknown>();
  const body = text.trim();
  if (!/^---[ \t]*\n/.test(body)) return { fields, body };
  const lines = body.split("\n").slice(1);
  const end = lines.findIndex((line) => line.trimEnd() === "---");
  if (end < 0) return { fields, body, doubt: "Its frontmatter has no closing --- line." };
  const head = lines.slice(0, end).filter((line) => !line.startsWith("#"));
  const indent = head.find((line) => line.trim())?.search(/\S/) ?? 0;
  const entries: { key: string; source: string }[] = [];
  let doubt: string | undefined;
  for (const line of head) {
    const [, key, source = ""] = KEY.exec(line.slice(Math.min(indent, Math.max(0, line.search(/\S/))))) ?? [];
    const last = entries.at(-1);
    if (key) entries.push({ key: key.toLowerCase().replace(/[-_]/g, ""), source });
    else if (last) last.source += `\n${line}`;
    else if (line.trim()) doubt = "Its frontmatter does not start with a `key: value` line.";
  }
  for (const { key, source } of entries) fields.set(key, await readValue(key, source));
  return {
    fields,
    body: lines
      .slice(end + 1)
      .join("\n")
      .trim(),
    doubt,
  };
}

export const asText = (value: unknown): string => (typeof value === "string" ? value.trim() : "");

export function asFlag(value: unknown): boolean | undefined {
  if (/^(true|yes|on|1)$/i.test(asText(value))) return true;
  return /^(false|no|off|0)$/i.test(asText(value)) ? false : undefined;
}

/** A list, or text that `separator` divides outside braces and parentheses. */
export function asList(value: unknown, separator = /[,\n]/): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => asList(item, separator));
  const items: string[] = [];
  let item = "";
  let depth = 0;
  for (const character of asText(value)) {
    if ("{(".includes(character)) depth++;
    else if ("})".includes(character) && depth > 0) depth--;
    if (depth === 0 && separator.test(character)) {
      items.push(item);
      item = "";
    } else item += character;
  }
  return [...items, item].map((each) => unquote(each.trim())).filter((each) => !/^(|null|~)$/.test(each));
}
