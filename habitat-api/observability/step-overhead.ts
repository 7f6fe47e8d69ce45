import type { Activity } from "./activity.ts";

/**
 * Times what the Habitat adds between two model calls: storing the answer, and going from the last tool result to the
 * next stored request. What lies between belongs to tools, their network and approvals.
 */
export function timeSteps(observe: (seconds: number) => void, now = Date.now): (event: Activity) => void {
  const steps = new Map<string, { spent: number; since: number }>();
  return ({ type, stream, at }) => {
    const step = steps.get(stream);
    switch (type) {
      case "ModelResponded":
        steps.set(stream, { spent: now() - Date.parse(at), since: now() });
        break;
      case "ToolCallCompleted":
        if (step) step.since = Math.max(step.since, Date.parse(at));
        break;
      case "ModelRequested":
        if (step) observe(Math.max(0, step.spent + now() - step.since) / 1000);
        steps.delete(stream);
        break;
      case "CompactionRequested":
      case "TurnEnded":
        steps.delete(stream);
    }
  };
}
