import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { textOf } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { SAMPLE } from "./sample.ts";
import { LABEL, STORIES, tour } from "./stories.ts";

export const DEMO_MODEL = { ANIMA_MODEL: "demo/scripted", ANIMA_MODEL_CONTEXT: "128000" };
const PACE = { charactersPerChunk: 8, delayMs: 30 };

const storyIn = (messages) =>
  Object.values(STORIES).find(({ prompt }) =>
    messages.some((sent) => sent.role === "user" && textOf(sent).includes(prompt)),
  );

/** The step that comes next in the open turn, which began after the last answer that called no tool. */
function nextStep({ messages, tools }) {
  const turn = messages.slice(
    messages.findLastIndex(({ role, tool_calls }) => role === "assistant" && !tool_calls?.length) + 1,
  );
  const steps = storyIn(turn)?.steps ?? tour(tools.map((tool) => tool.function.name));
  const taken = turn.filter(({ role }) => role === "assistant").length;
  const step = steps[Math.min(taken, steps.length - 1)];
  return step.tools ? step : { ...step, text: `${step.text}\n\n${LABEL}` };
}

/** Plays the sample conversations on a stack, and leaves its model giving the tour. Gives them by story. */
export async function seedDemo(stack) {
  const repository = stack.repository(SAMPLE, "checkout-service");
  stack.model.aside = ({ body }) => ({ text: storyIn(body.messages)?.title ?? "Scripted tour" });
  stack.model.fallback = ({ body }) => nextStep(body);
  const conversations = {};
  for (const [name, { prompt, mode, until = "TurnEnded" }] of Object.entries(STORIES)) {
    const conversation = await stack.converse(repository, { mode });
    await conversation.send(prompt);
    await conversation.until(({ type }) => type === until || type === "TurnEnded");
    conversations[name] = conversation;
  }
  stack.model.fallback = ({ body }) => {
    const step = nextStep(body);
    return { ...step, chunks: Math.ceil((step.text?.length ?? 200) / PACE.charactersPerChunk), delayMs: PACE.delayMs };
  };
  return { repository, conversations };
}

/** A seeded stack in a temporary folder, which `stack.close()` removes. */
export async function startDemo({ port, signal = new AbortController().signal } = {}) {
  const stack = await startStack({
    probe: false,
    habitatEnv: DEMO_MODEL,
    // A stack that is interrupted as it starts cannot be closed.
    prepare: (home) => process.on("exit", () => rmSync(join(home, "../.."), { recursive: true, force: true })),
  });
  const fill = async () => {
    if (port) {
      stack.connection.close();
      await stack.habitat.stop();
      if (!/^\d+$/.test(port) || !URL.canParse(`http://127.0.0.1:${port}`))
        throw new Error("--port needs a port number.");
      stack.url = `http://127.0.0.1:${port}`;
      await stack.startHabitat();
      stack.connection = stack.connect();
    }
    stack.probe = await stack.startProbe();
    return seedDemo(stack);
  };
  try {
    signal.throwIfAborted();
    const seeded = await Promise.race([fill(), once(signal, "abort").then(() => signal.throwIfAborted())]);
    return { stack, ...seeded, link: `${stack.url}/c/${seeded.conversations.fix.id}#token=${stack.token}` };
  } catch (error) {
    await stack.close();
    throw error;
  }
}
