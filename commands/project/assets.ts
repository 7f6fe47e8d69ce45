import { AnimaError } from "../../domain/errors.ts";
import type { AssetBody, AssetKind } from "../../domain/project/context.ts";
import { COMMONS_AGENTS, COMMONS_SKILLS, tagged } from "../commons/catalogue.ts";
import type { Conversation } from "../conversation.ts";
import type { Services } from "../services.ts";
import { placeOf } from "./sync.ts";

/** The project's own come first, and win a clash of names. The built-in ones all need a workspace. */
function withCommons<Own extends { name: string }, Common extends { name: string }>(
  own: Own[] | undefined,
  common: Common[],
) {
  return [...(own ?? []), ...common.filter(({ name }) => !own?.some((entry) => entry.name === name))];
}

export const skillsOf = ({ knowledge, state }: Conversation) =>
  withCommons(knowledge.project?.skills, state.workspace ? tagged(COMMONS_SKILLS, "coding") : []);

export const agentsOf = ({ knowledge, state }: Conversation) =>
  withCommons(knowledge.project?.agents, state.workspace ? tagged(COMMONS_AGENTS, "coding") : []);

/** A project's asset is read from the outpost when it is needed, so it is never stale. */
export async function bodyOf(
  { links }: Services,
  conversation: Conversation,
  kind: AssetKind,
  asset: { name: string; path?: string; content?: string },
): Promise<Pick<AssetBody, "content"> & Partial<AssetBody>> {
  if (asset.content !== undefined) return { content: asset.content, path: asset.path };
  const place = placeOf(conversation);
  if (!place) throw new AnimaError("BAD_INPUT", "This conversation has no workspace.");
  return links.request(place.instanceId, "projectAsset", {
    workspaceRoot: place.workspaceRoot,
    kind,
    name: asset.name,
  });
}

export const describeAll = (entries: readonly { name: string; description?: string }[]): string =>
  entries
    .map(({ name, description }) => `- ${name}${description ? `: ${description.replace(/\s+/g, " ").trim()}` : ""}`)
    .join("\n");
