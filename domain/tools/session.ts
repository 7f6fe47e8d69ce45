import { z } from "zod";
import { defineTool, type ToolInput } from "./contract.ts";

export const askUser = defineTool({
  name: "ask_user",
  description: "Ask the user and wait for the answer. Only for decisions that the repository cannot settle.",
  place: "habitat",
  effect: "session",
  input: z.strictObject({ question: z.string().min(1), options: z.array(z.string()).max(12).optional() }),
});

export const todoWrite = defineTool({
  name: "todo_write",
  description: "Show the user your plan for work of several steps. Send the whole list each time it changes.",
  place: "habitat",
  effect: "session",
  input: z.strictObject({
    items: z
      .array(
        z.preprocess(
          (item) => (typeof item === "string" ? { content: item } : item),
          z.object({
            content: z.string().min(1),
            status: z.enum(["pending", "in_progress", "completed"]).default("pending"),
          }),
        ),
      )
      .max(100),
  }),
});

export type Todo = ToolInput<typeof todoWrite>["items"][number];
