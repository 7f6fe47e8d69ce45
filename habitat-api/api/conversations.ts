import * as commands from "../../commands/conversation-commands.ts";
import type { Command } from "../../domain/conversation/decide.ts";
import type { ApprovalDecision, Mode } from "../../domain/conversation/events.ts";
import { AnimaError } from "../../domain/errors.ts";
import type { Effort } from "../../domain/model/types.ts";
import type { ConversationView } from "../../projections/conversation-view.ts";
import type { ListFilter } from "../../projections/conversations.ts";
import schema from "./conversations.graphql";
import { type ApiPart, type Caller, freshViews, inRange, operator, viewer } from "./resolver.ts";

export interface InConversation {
  conversationId: string;
}

export const noConversation = (id: string) => new AnimaError("NOT_FOUND", `There is no conversation ${id}.`);

export async function findConversation(caller: Caller, id: string): Promise<ConversationView> {
  const view = await (await freshViews(caller)).conversations.get(id);
  if (!view) throw noConversation(id);
  return view;
}

/** A mutation of one conversation, which returns it once the read models show the effect. */
export const mutation = <Args>(run: (args: Args & InConversation, caller: Caller) => Promise<unknown>) =>
  operator(async (args: Args & InConversation, caller) => {
    await run(args, caller);
    return findConversation(caller, args.conversationId);
  });

const command = <Args>(build: (args: Args) => Command) =>
  mutation<Args>((args, { habitat, principal }) =>
    commands.execute(habitat, principal.name, args.conversationId, build(args)),
  );

type Enum<T extends string> = Uppercase<T> | null | undefined;
const lower = <T extends string>(value: Enum<T>) => (value ? (value.toLowerCase() as T) : (value as null | undefined));

interface SettingsArgs {
  mode?: Enum<Mode>;
  model?: string | null;
  effort?: Enum<Effort>;
}

const settingsOf = ({ mode, model, effort }: SettingsArgs) => ({
  mode: lower<Mode>(mode) ?? undefined,
  model,
  effort: lower<Effort>(effort),
});

interface ListArgs extends Pick<ListFilter, "outpostInstanceId" | "workspaceRoot" | "after"> {
  platform: string | null;
  archived: boolean | null;
  search?: string | null;
  limit?: number | null;
}

export const conversations: ApiPart = {
  schema,
  resolvers: {
    Query: {
      conversations: viewer(async ({ platform, archived, search, limit, ...among }: ListArgs, caller) => {
        const filter = {
          ...among,
          platform: platform ?? "coding",
          archived: archived ?? false,
          limit: inRange("limit", limit, 0, 1) || undefined,
        };
        const views = await freshViews(caller);
        return search?.trim() ? views.messages.search(search, filter) : views.conversations.list(filter);
      }),
      conversation: viewer(async ({ id }: { id: string }, caller) => (await freshViews(caller)).conversations.get(id)),
    },
    Mutation: {
      createConversation: operator(
        async ({ input }: { input: SettingsArgs & Omit<commands.NewConversation, keyof SettingsArgs> }, caller) => {
          const id = await commands.createConversation(caller.habitat, caller.principal.name, {
            ...input,
            ...settingsOf(input),
          });
          return findConversation(caller, id);
        },
      ),
      sendMessage: mutation<commands.NewMessage>(({ conversationId, ...message }, { habitat, principal }) =>
        commands.sendMessage(habitat, principal.name, conversationId, message),
      ),
      cancelTurn: mutation<{ turnId?: string | null }>(({ conversationId, turnId }, { habitat, principal }) =>
        commands.cancelTurn(habitat, principal.name, conversationId, turnId ?? undefined),
      ),
      resolveApproval: mutation<{ callId: string; decision: Uppercase<ApprovalDecision>; feedback?: string }>(
        ({ conversationId, decision, ...answer }, { habitat, principal }) =>
          commands.resolveApproval(habitat, principal.name, conversationId, {
            ...answer,
            decision: lower<ApprovalDecision>(decision) ?? "deny",
          }),
      ),
      configureConversation: mutation<SettingsArgs>((args, { habitat, principal }) =>
        commands.changeSettings(habitat, principal.name, args.conversationId, settingsOf(args)),
      ),
      unqueueMessage: command<{ requestId: string }>(({ requestId }) => ({ type: "UnqueueMessage", requestId })),
      answerQuestion: command<{ callId: string; answer: string }>((args) => ({ type: "AnswerQuestion", ...args })),
      renameConversation: command<{ title: string }>(({ title }) => ({ type: "SetTitle", title })),
      archiveConversation: command<{ archived: boolean | null }>(({ archived }) => ({
        type: "Archive",
        archived: archived ?? true,
      })),
    },
    Subscription: {
      conversationChanged: viewer.subscription(({ platform }: { platform: string | null }, { habitat }, signal) =>
        habitat.views.conversations.changes.follow(signal, ({ state }) => state.platform === (platform ?? "coding")),
      ),
    },
  },
};
