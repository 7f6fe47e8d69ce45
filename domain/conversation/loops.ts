import type { HistoryMessage } from "../model/types.ts";

export const WARN_AFTER_REPEATS = 3;
export const PAUSE_AFTER_REPEATS = 5;
const LONGEST_CYCLE = 4;

interface Step {
  calls: string;
  outputs: string[];
}

const steps = new WeakMap<HistoryMessage, Step>();

/** The latest steps since the user last spoke, newest first. */
function recentSteps(messages: readonly HistoryMessage[]): Step[] {
  const recent: Step[] = [];
  for (let index = messages.length - 1; index > 0 && recent.length < LONGEST_CYCLE * PAUSE_AFTER_REPEATS; index--) {
    const [answer, message] = [messages[index - 1], messages[index]];
    if (message?.role === "user" && !message.notice) break;
    if (message?.role !== "tool" || answer?.role !== "assistant") continue;
    let step = steps.get(message);
    if (!step) {
      const calls = answer.parts.flatMap((part) => (part.type === "call" ? [[part.name, part.args]] : []));
      step = { calls: JSON.stringify(calls), outputs: message.results.map(({ output }) => output) };
      steps.set(message, step);
    }
    // Waiting on a quiet background command looks the same each time, and is progress.
    if (step.calls.includes('"action":"wait"')) break;
    recent.push(step);
  }
  return recent;
}

const same = (a: Step | undefined, b: Step | undefined): boolean =>
  !!a && !!b && a.calls === b.calls && a.outputs.every((output, index) => output === b.outputs[index]);

/** How many times in a row the model has gone round one cycle of the same calls with the same results. */
export function repeats(messages: readonly HistoryMessage[]): number {
  const recent = recentSteps(messages);
  let most = 0;
  for (let period = 1; period <= LONGEST_CYCLE; period++) {
    let matched = 0;
    while (same(recent[matched], recent[matched + period])) matched++;
    most = Math.max(most, 1 + matched / period);
  }
  return most;
}
