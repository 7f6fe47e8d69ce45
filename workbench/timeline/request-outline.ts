export const pretty = (value: unknown): string => JSON.stringify(value, null, 2);

type Fields = Record<string, unknown>;
const fieldsOf = (value: unknown): Fields => (value && typeof value === "object" ? (value as Fields) : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** The words of a message or of its parts. Whatever is not words, such as a call, stays JSON. */
export function readable(value: unknown): string {
  if (value === undefined || value === null) return "";
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.map(readable).filter(Boolean).join("\n\n");
  const { text, thinking, reasoning_content, content, parts, output, tool_calls } = fieldsOf(value);
  return readable([text, thinking, reasoning_content, content, parts, output, tool_calls]) || pretty(value);
}

/** A request body of any of the four model APIs, by its parts. */
export function outlineOf(body: Fields) {
  const { system, instructions, systemInstruction, tools, messages, input, contents, ...settings } = body;
  const all = listOf(messages ?? input ?? contents).map((value, index) => {
    const { role, type } = fieldsOf(value);
    return { index, role: String(role ?? type), value };
  });
  const isSystem = ({ role }: { role: string }) => role === "system" || role === "developer";
  return {
    system: readable([system, instructions, systemInstruction, all.filter(isSystem).map(({ value }) => value)]),
    tools: listOf(tools)
      .flatMap((tool) => fieldsOf(tool).functionDeclarations ?? fieldsOf(tool).function ?? tool)
      .map((tool) => {
        const { name, description, ...rest } = fieldsOf(tool);
        return { name: String(name), text: readable([description, pretty(rest)]) };
      }),
    messages: all.filter((message) => !isSystem(message)),
    settings,
  };
}
