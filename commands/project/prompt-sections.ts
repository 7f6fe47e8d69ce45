import type { ConversationEventData } from "../../domain/conversation/events.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { Rule } from "../../domain/project/context.ts";
import { clip } from "../../domain/text.ts";

const section = (tag: string, intro: string, parts: string[], gap = "\n"): string[] =>
  parts.length > 0 ? [`<${tag}>\n${intro}\n\n${parts.join(gap)}\n</${tag}>`] : [];

function catalogue(rules: Rule[]): string[] {
  const lines: string[] = [];
  let room: number = LIMITS.ruleCatalogueBytes;
  for (const [index, { name, globs, description }] of rules.entries()) {
    const line = `- ${name}${globs.length > 0 ? ` (${globs.join(", ")})` : ""}${description ? `: ${clip(description.replace(/\s+/g, " "), 200)}` : ""}`;
    room -= Buffer.byteLength(line);
    if (room < 0) return [...lines, `… and ${rules.length - index} more, which project_context lists.`];
    lines.push(line);
  }
  return lines;
}

/** Always-on rules whole, and the others by name. Skills, agents and servers are found through their tools. */
export function ruleSections(rules: readonly Rule[]): string[] {
  const always = rules
    .filter((rule) => rule.always)
    .map(
      ({ name, path, content }) =>
        `## ${path}\n${content ?? `Too long to include here. Read it with skill_load, as "${name}".`}`,
    );
  const scoped = rules.filter(({ always, globs, description }) => !always && (globs.length > 0 || description));
  return [
    ...section("project_context", "Follow the project's rules. The user's own words come before them.", always, "\n\n"),
    ...section(
      "project_rules_scoped",
      "A rule with globs arrives when you first touch a matching file. Load another with skill_load when it applies.",
      catalogue(scoped),
    ),
  ];
}

export function briefingSections({ preferences, noteTitles, noteCount }: ConversationEventData["Briefed"]): string[] {
  const more = noteCount > noteTitles.length ? [`… and ${noteCount - noteTitles.length} more.`] : [];
  return [
    ...section(
      "user_preferences",
      "How the user likes you to work, in every project.",
      preferences ? [preferences] : [],
    ),
    ...section(
      "project_notes",
      "Notes from earlier work on this project. Read the relevant ones with note_search before exploring again.",
      [...noteTitles.map((title) => `- ${title}`), ...more],
    ),
  ];
}
