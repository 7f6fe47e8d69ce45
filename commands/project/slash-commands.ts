import { posix } from "node:path";
import { AnimaError } from "../../domain/errors.ts";
import { withArguments } from "../../domain/project/arguments.ts";
import type { Conversation } from "../conversation.ts";
import type { Services } from "../services.ts";
import { bodyOf, skillsOf } from "./assets.ts";
import { syncProject } from "./sync.ts";

/** A project's skill wins over its command of the same name, and both over a built-in skill. */
export function slashCommands(conversation: Conversation) {
  const skills = skillsOf(conversation).filter((skill) => !("userInvocable" in skill) || skill.userInvocable);
  const as = <Kind, Asset>(kind: Kind, assets: Asset[]) => assets.map((asset) => ({ ...asset, kind }));
  const all = [
    ...as(
      "skill" as const,
      skills.filter((skill) => "path" in skill),
    ),
    ...as("command" as const, conversation.knowledge.project?.commands ?? []),
    ...as("skill" as const, skills),
  ];
  const names = new Set<string>();
  return all.filter(({ name }) => !names.has(name) && names.add(name));
}

export async function expandCommand(services: Services, conversation: Conversation, name: string, text: string) {
  const command = slashCommands(conversation).find((each) => each.name === name);
  if (!command) throw new AnimaError("NOT_FOUND", `There is no command or skill named ${name}.`);
  const { path, content } = await bodyOf(services, conversation, command.kind, command);
  const origin =
    command.kind === "skill" && path ? `\n\nThis skill's paths are relative to ${posix.dirname(path)}/.` : "";
  return withArguments(content, text.trim()) + origin;
}

/** What a message stands for. One that starts with no command's name, such as a path, stands for itself. */
export async function expandMessage(services: Services, conversation: Conversation, text: string): Promise<string> {
  const [, name, rest = ""] = /^\/([^\s/]+)(\s.*)?$/s.exec(text) ?? [];
  if (!name) return text;
  const isKnown = () => slashCommands(conversation).some((command) => command.name === name);
  // It may have been written since the last turn. Without its outpost, the message is still accepted.
  if (!isKnown()) await syncProject(services, conversation).catch(() => {});
  return isKnown() ? expandCommand(services, conversation, name, rest) : text;
}
