import { expect, it } from "vitest";
import { outlineOf, readable } from "./request-outline.ts";

const tool = { name: "read", description: "Reads." };
const says = (role, content) => ({ role, content });

it.each(
  Object.entries({
    anthropic: {
      system: [{ type: "text", text: "Be brief." }],
      tools: [tool],
      messages: [says("user", [{ type: "text", text: "Hello" }])],
    },
    openai: {
      tools: [{ type: "function", ...tool }],
      input: [says("developer", "Be brief."), says("user", [{ type: "input_text", text: "Hello" }])],
    },
    google: {
      systemInstruction: { parts: [{ text: "Be brief." }] },
      tools: [{ functionDeclarations: [tool] }],
      contents: [{ role: "user", parts: [{ text: "Hello" }] }],
    },
    "openai-compatible": {
      tools: [{ type: "function", function: tool }],
      messages: [says("system", "Be brief."), says("user", "Hello")],
    },
  }),
)("finds the parts of a request to %s", (_, body) => {
  const outline = outlineOf({ model: "m", ...body });
  expect(outline).toMatchObject({ system: "Be brief.", tools: [{ name: "read" }], settings: { model: "m" } });
  expect(outline.messages.map(({ role, value }) => [role, readable(value)])).toEqual([["user", "Hello"]]);
});
