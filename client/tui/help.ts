import { table } from "../../deploy/home/cli.ts";
import type { SlashCommand } from "../api/slash-commands.ts";

const KEYS = [
  ["Enter", "Send; in mid-turn, steer"],
  ["Tab", "Complete; in mid-turn, queue for after the turn"],
  ["Ctrl+J, \\ Enter", "New line"],
  ["@", "Mention a file"],
  ["Up, Down", "History; Down reaches the choices under the draft"],
  ["Shift+Tab", "Next mode: ask, plan, auto"],
  ["Ctrl+O", "Unfold output or reasoning; again for earlier"],
  ["Esc", "Stop the turn"],
  ["Ctrl+C", "Clear the draft, then quit"],
];

export const helpText = (commands: readonly SlashCommand[]): string =>
  table([...commands.map(({ name, hint, description }) => [`/${name} ${hint ?? ""}`, description[0]]), [], ...KEYS]);
