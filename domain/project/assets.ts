import { clip } from "../text.ts";
import { agentRights } from "./agent-rights.ts";
import type { AssetKind, ProjectAgent, Rule, Skill, SlashCommand } from "./context.ts";
import { asFlag, asList, asText, type Document } from "./frontmatter.ts";

export interface AssetOf {
  rule: Rule;
  skill: Skill;
  command: SlashCommand;
  agent: ProjectAgent;
}

/** Gives nothing for an asset that is switched off. What is read with a doubt is added to `doubts`. */
type Reader<Asset> = (path: string, document: Document, doubts: string[]) => Asset | undefined;

const DESCRIPTION_UNITS = 1024;

const stemOf = (path: string) => path.replace(/^.*\//, "").replace(/(\.(agent|instructions))?\.mdc?$/i, "");
const folderOf = (path: string) => path.split("/").at(-2) ?? "";

const named = (name: string, path: string) =>
  ({ name: clip(name, 128), path, scope: path.startsWith("~/") ? "user" : "project" }) as const;

function described({ fields, body }: Document) {
  const description = asText(fields.get("description")) || (body.split("\n\n", 1)[0] ?? "").replace(/^#+ /, "");
  return clip(`${description} ${asText(fields.get("whentouse"))}`.trim(), DESCRIPTION_UNITS);
}

const hintOf = ({ fields }: Document) => clip(asText(fields.get("argumenthint")), 200) || undefined;

/** AGENTS.md and its like, which have no fields. */
export const guideAt = (path: string): Rule => ({ ...named(path, path), always: true, globs: [] });

/** In a `Rule`, a glob without `/` matches at any depth. In `paths` and `applyTo` it means the root alone. */
const anchored = (glob: string) => (/\/|^!?\*\*/.test(glob) ? glob : glob.replace(/^!?/, "$&/"));

const rule: Reader<Rule> = (path, { fields }, doubts) => {
  const fromRoot = asList([fields.get("paths"), fields.get("applyto")]).map(anchored);
  const globs = [...asList(fields.get("globs")), ...fromRoot];
  const description = clip(asText(fields.get("description")), DESCRIPTION_UNITS) || undefined;
  const trigger = asText(fields.get("trigger")).toLowerCase();
  const flag = asFlag(fields.get("alwaysapply"));
  if (flag === undefined && asText(fields.get("alwaysapply"))) doubts.push("alwaysApply must be true or false.");
  const identity = named(stemOf(path), path);
  if (trigger === "manual") return { ...identity, always: false, globs: [] };
  if (trigger === "model_decision") return { ...identity, always: false, globs: [], description };
  const onByDefault = !/^\.(cursor|github)\//.test(path) && !trigger && globs.length === 0;
  const everywhere = asText(fields.get("applyto")) === "**";
  return { ...identity, always: trigger === "always_on" || everywhere || (flag ?? onByDefault), globs, description };
};

const skill: Reader<Skill> = (path, document, doubts) => {
  const { fields } = document;
  const name = asText(fields.get("name")) || folderOf(path);
  if (name !== folderOf(path) || name.length > 64 || !/^[a-z0-9]+(-[a-z0-9]+)*$/.test(name)) {
    doubts.push("Loaded, but a skill's name should be its folder's, in up to 64 of a-z, 0-9 and single hyphens.");
  }
  return {
    ...named(name.replace(/\s+/g, "-"), path),
    description: described(document),
    argumentHint: hintOf(document),
    modelInvocable: !asFlag(fields.get("disablemodelinvocation")),
    userInvocable: asFlag(fields.get("userinvocable")) ?? true,
  };
};

const command: Reader<SlashCommand> = (path, document) => ({
  ...named(stemOf(path).replace(/\s+/g, "-"), path),
  description: described(document),
  argumentHint: hintOf(document),
});

const agent: Reader<ProjectAgent> = (path, document, doubts) => {
  const { fields, doubt } = document;
  if (doubt) doubts.push("Not loaded: its limits may be in the part that could not be read.");
  if (doubt || asFlag(fields.get("disable"))) return undefined;
  const name = asText(fields.get("name")) || (/\/agent\.md$/i.test(path) ? folderOf(path) : stemOf(path));
  const slug = name
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "-")
    .replace(/^-|-$/g, "");
  return { ...named(slug || stemOf(path), path), description: described(document), ...agentRights(fields, doubts) };
};

export const READERS: { [Kind in AssetKind]: Reader<AssetOf[Kind]> } = { rule, skill, command, agent };
