import type { SessionConfigOption, SessionModeState } from "@agentclientprotocol/sdk";
import type { Mode, Settings } from "../../domain/conversation/events.ts";
import { EFFORTS } from "../../domain/model/types.ts";

const MODES: { id: Mode; name: string; description: string }[] = [
  { id: "ask", name: "Ask", description: "Edits files, and asks before commands" },
  { id: "plan", name: "Plan", description: "Reads and plans; changes nothing" },
  { id: "auto", name: "Auto", description: "Edits files and runs commands unasked" },
];

export const modesOf = ({ mode }: Settings): SessionModeState => ({ currentModeId: mode, availableModes: MODES });

const choices = (current: string | null, values: readonly string[]) => ({
  currentValue: current ?? "default",
  options: [...new Set(["default", ...values, current ?? "default"])].map((value) => ({ value, name: value })),
});

/** Each id is also the slash command that sets the option. */
export function configOptionsOf({ mode, model, effort }: Settings, models: readonly string[]): SessionConfigOption[] {
  const options = MODES.map(({ id, ...words }) => ({ value: id, ...words }));
  return [
    { type: "select", id: "mode", name: "Mode", category: "mode", currentValue: mode, options },
    { type: "select", id: "model", name: "Model", category: "model", ...choices(model, models) },
    { type: "select", id: "effort", name: "Effort", category: "thought_level", ...choices(effort, EFFORTS) },
  ];
}
