import type { Usage } from "../../domain/model/types.ts";
import type { Services } from "../services.ts";

/** One question to the model outside the conversation's history, with no tools. */
export async function askAside(
  { models }: Pick<Services, "models">,
  model: string | null,
  system: string,
  text: string,
  signal: AbortSignal,
): Promise<{ text: string; usage: Usage }> {
  const target = await models.resolve(model, null);
  const request = { target, system, tools: [], messages: [{ role: "user", pos: 0, text } as const], cacheKey: "aside" };
  const { parts, usage } = await models.stream(request, { signal });
  return { text: parts.map((part) => (part.type === "text" ? part.text : "")).join(""), usage };
}
