import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { ensureLocalProbe } from "../../deploy/home/local-probe.ts";
import { knownInstanceId } from "../../deploy/home/probe-files.ts";
import type { Mode } from "../../domain/conversation/events.ts";
import { AnimaError } from "../../domain/errors.ts";
import type { Effort } from "../../domain/model/types.ts";
import type { WorkspaceRef } from "../api/composing.ts";
import type { HabitatConnection } from "../api/connection.ts";
import * as api from "../api/operations.ts";
import type { Client } from "./connect.ts";
import type { SshFlags } from "./ssh.ts";

export interface ConversationFlags extends SshFlags {
  workspace?: string;
  outpost?: string;
  mode?: Mode;
  model?: string;
  effort?: Effort;
  resume?: string;
  continue?: boolean;
  worktree?: boolean;
}

const habitatIdOf = async ({ habitat }: Client) => (await habitat.request(api.HABITAT, {})).habitat.id;

async function localOutpost(client: Client, habitatId: string): Promise<string> {
  return (await ensureLocalProbe({ ...client, habitatId, detached: true })).instanceId;
}

/** Where the flags say to work. Without `--outpost` that is this machine, whose probe is started if need be. */
export async function locate(client: Client, flags: ConversationFlags) {
  const { ssh, workspace } = flags;
  if (ssh && !/^(\/|~(\/|$))/.test(workspace ?? "")) {
    throw new AnimaError("BAD_INPUT", `--ssh needs --workspace, an absolute path on ${ssh}.`);
  }
  const outpost = ssh ? await (await import("./ssh.ts")).reach(client, flags) : flags.outpost;
  if (outpost) {
    if (!workspace) throw new AnimaError("BAD_INPUT", "--outpost needs --workspace, a folder on that machine.");
    return { outpostInstanceId: outpost, workspaceRoot: workspace.replace(/(?<=.)\/+$/, "") };
  }
  const folder = resolve(workspace ?? ".");
  const workspaceRoot = existsSync(folder) ? realpathSync(folder) : folder;
  return { outpostInstanceId: await localOutpost(client, await habitatIdOf(client)), workspaceRoot };
}

async function resume(client: Client, id: string, flags: SshFlags = {}): Promise<api.ConversationSummary> {
  const [{ conversation }, habitatId] = await Promise.all([
    client.habitat.request(api.CONVERSATION, { id }),
    habitatIdOf(client),
  ]);
  if (!conversation)
    throw new AnimaError("NOT_FOUND", `There is no conversation ${id}. "anima-client list" shows them.`);
  if (conversation.outpostInstanceId === knownInstanceId(client.home, habitatId)) await localOutpost(client, habitatId);
  else await (await import("./ssh.ts")).reach(client, flags, conversation);
  return conversation;
}

export async function latestIn(habitat: HabitatConnection, { outpostInstanceId, workspaceRoot }: WorkspaceRef) {
  const { conversations } = await habitat.request(api.CONVERSATIONS, { outpostInstanceId, workspaceRoot, limit: 1 });
  return conversations[0];
}

async function latest(client: Client, flags: ConversationFlags): Promise<api.ConversationSummary> {
  const place = await locate(client, flags);
  const found = await latestIn(client.habitat, place);
  if (!found) throw new AnimaError("NOT_FOUND", `There is no conversation to continue in ${place.workspaceRoot}.`);
  return found;
}

export async function applySettings({ habitat }: Client, conversationId: string, flags: ConversationFlags) {
  if (flags.mode || flags.model || flags.effort)
    await habitat.request(api.CONFIGURE, { conversationId, ...api.toInput(flags) });
}

/** The conversation that the flags name, or a new one, with the flags' settings. */
export async function openConversation(client: Client, flags: ConversationFlags): Promise<api.ConversationSummary> {
  if (!flags.resume && !flags.continue) {
    const input = { ...(await locate(client, flags)), ...api.toInput(flags), worktree: flags.worktree };
    return (await client.habitat.request(api.CREATE_CONVERSATION, { input })).createConversation;
  }
  const conversation = await (flags.resume ? resume(client, flags.resume, flags) : latest(client, flags));
  await applySettings(client, conversation.id, flags);
  return conversation;
}
