import { z } from "zod";
import { recordOutput, recordResult } from "../../commands/outpost-reports.ts";
import { AnimaError } from "../../domain/errors.ts";
import { type CallRef, hello, type Reply } from "../../domain/outpost/protocol.ts";
import { worktreeRemoved } from "../../domain/outpost/worktrees.ts";
import { BROWSING_TOOLS } from "../../domain/tools/catalogue.ts";
import { toolResult } from "../../domain/tools/result.ts";
import type { OutpostView } from "../../projections/outposts.ts";
import { findConversation, type InConversation } from "./conversations.ts";
import schema from "./outposts.graphql";
import { type ApiPart, type Caller, freshViews, operator, outpost, viewer } from "./resolver.ts";

function parse<Schema extends z.ZodType>(shape: Schema, value: unknown): z.output<Schema> {
  const parsed = shape.safeParse(value);
  if (!parsed.success) throw new AnimaError("BAD_INPUT", z.prettifyError(parsed.error));
  return parsed.data;
}

/** Where a conversation's files are. */
export async function workspaceOf(caller: Caller, conversationId: string) {
  const { outpostInstanceId, workspace, mode } = (await findConversation(caller, conversationId)).state;
  if (!outpostInstanceId || !workspace) throw new AnimaError("BAD_INPUT", "This conversation has no workspace.");
  if (workspace.worktree?.removed) throw new AnimaError("CONFLICT", worktreeRemoved(workspace.worktree));
  return { instanceId: outpostInstanceId, workspaceRoot: workspace.root, mode };
}

export const outposts: ApiPart = {
  schema,
  resolvers: {
    Outpost: {
      instanceId: ({ id }: OutpostView) => id,
      appId: ({ state }: OutpostView) => state.appId,
      hostname: ({ state }: OutpostView) => state.hostname,
      os: ({ state }: OutpostView) => state.os,
      seenAt: ({ state }: OutpostView) => state.seenAt,
      online: ({ state }: OutpostView) => state.bootId !== null,
    },
    Query: {
      outposts: viewer(async (_, caller) => (await freshViews(caller)).outposts.list()),
      outpostExec: operator(
        async ({ conversationId, tool, args }: InConversation & { tool: string; args: unknown }, caller) => {
          if (!BROWSING_TOOLS.has(tool)) {
            throw new AnimaError("FORBIDDEN", `outpostExec runs only ${[...BROWSING_TOOLS].join(", ")}.`);
          }
          const { instanceId, ...place } = await workspaceOf(caller, conversationId);
          return caller.habitat.links.request(instanceId, "exec", { ...place, name: tool, args });
        },
      ),
      grants: viewer(async (_, caller) =>
        (await (await freshViews(caller)).outposts.list()).flatMap(({ id, state }) =>
          state.grants.map((grant) => ({ ...grant, outpostInstanceId: id })),
        ),
      ),
    },
    Mutation: {
      revokeGrant: operator(async (args: { outpostInstanceId: string; id: string }, { habitat, principal }) => {
        await habitat.outposts.use(args.outpostInstanceId, (holder) => holder.revoke(principal.name, args.id));
        return true;
      }),
      publishToolOutput: outpost(async (args: CallRef & { offset: number; text: string }, { habitat, peer }) => {
        await recordOutput(habitat, habitat.links.instanceOf(peer), args, args.offset, args.text);
        return true;
      }),
      publishToolResult: outpost(async (args: CallRef & { result: unknown }, { habitat, peer }) => {
        await recordResult(habitat, habitat.links.instanceOf(peer), args, parse(toolResult, args.result));
        return true;
      }),
      reply: outpost(({ requestId, reply }: { requestId: string; reply: Reply }, { habitat, peer }) => {
        habitat.links.reply(peer, requestId, reply);
        return true;
      }),
    },
    Subscription: {
      outpostChanged: viewer.subscription((_, { habitat }, signal) => habitat.views.outposts.changes.follow(signal)),
      attach: outpost.subscription((args: { hello: unknown }, { habitat, principal, peer }, signal) =>
        habitat.links.attach(principal.name, parse(hello, args.hello), peer, signal),
      ),
    },
  },
};
