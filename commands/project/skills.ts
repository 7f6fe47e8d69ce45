import { posix } from "node:path";
import { failure, type ToolResult } from "../../domain/tools/result.ts";
import type { CallContext } from "../agent/habitat-tools.ts";
import { bodyOf, describeAll, skillsOf } from "./assets.ts";

export async function loadSkill(
  { name }: { name?: string },
  { services, conversation }: CallContext,
): Promise<ToolResult> {
  const skills = skillsOf(conversation).filter((skill) => !("modelInvocable" in skill) || skill.modelInvocable);
  const list = describeAll(skills) || "There are no skills.";
  if (!name) return { ok: true, output: list };
  const skill = skills.find((candidate) => candidate.name === name);
  const asset = skill ?? conversation.knowledge.project?.rules.find((rule) => rule.name === name || rule.path === name);
  if (!asset) return failure(`There is no skill or rule named ${name}. The skills are:\n${list}`);
  const { path, content } = await bodyOf(services, conversation, skill ? "skill" : "rule", asset);
  const origin = skill && path ? ` Its paths are relative to ${posix.dirname(path)}/.` : "";
  return { ok: true, output: `Follow these instructions.${origin}\n\n${content}` };
}
