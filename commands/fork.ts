import { blobsOf } from "../domain/conversation/blobs.ts";
import { oneLineTitle } from "../domain/conversation/decide.ts";
import { endTurn } from "../domain/conversation/decide-turn.ts";
import type { ConversationEvent, RecordedEvent } from "../domain/conversation/events.ts";
import { type ConversationState, evolve, exists, NO_CONVERSATION } from "../domain/conversation/state.ts";
import { AnimaError } from "../domain/errors.ts";
import { streamName } from "../domain/event.ts";
import { seal } from "../events/hash-chain.ts";
import { EMPTY_HEAD, type NewEvent, readStream, type StoredEvent } from "../events/log.ts";
import { abandon, choosePlace, type Place, type PlaceInput } from "./conversation-commands.ts";
import { newId } from "./ids.ts";
import { syncProject } from "./project/sync.ts";
import type { Services } from "./services.ts";
import { wasRemoved } from "./worktrees/sharing.ts";

function afterCopy(state: ConversationState, from: string, place: Place): ConversationEvent[] {
  const moved = place.outpostInstanceId !== state.outpostInstanceId || place.workspace?.root !== state.workspace?.root;
  const notice =
    "This conversation has moved to another workspace. Earlier edits may be missing there: read files again.";
  return [
    // Before the marker, like the turn that it closes: none of this happened in the fork.
    ...endTurn(state, { outcome: "cancelled", nextTurnId: "" }),
    { type: "ConversationForked", data: { from, pos: state.headPos, ...place } },
    ...(state.title ? [{ type: "TitleSet", data: { title: oneLineTitle(`${state.title} (fork)`) } } as const] : []),
    ...(moved ? [{ type: "NoticeAdded", data: { audience: "model", text: notice } } as const] : []),
  ];
}

/** A fork is a copy with a chain of its own, so it outlives its original. Nothing that was open in it is resumed. */
export async function forkConversation(
  services: Services,
  actor: string,
  from: string,
  pos: number,
  input: PlaceInput,
) {
  const { log, blobs } = services;
  const source = streamName("conversation", from);
  const id = newId();
  const stream = streamName("conversation", id);
  const copies: StoredEvent<ConversationEvent>[][] = [];
  // A batch at a time, so that hashing a long conversation does not hold up the others.
  const chain = (events: NewEvent<ConversationEvent>[]) =>
    copies.push(seal(stream, copies.at(-1)?.at(-1) ?? EMPTY_HEAD, events).map(({ event }) => event));
  let state = NO_CONVERSATION;
  for await (const events of readStream(log, source, { toPos: Math.max(pos, 1) })) {
    state = (events as RecordedEvent[]).reduce(evolve, state);
    chain(events as RecordedEvent[]);
  }
  if (!exists(state)) throw new AnimaError("NOT_FOUND", `There is no conversation ${from}.`);
  if (state.headPos !== pos) throw new AnimaError("BAD_INPUT", `pos is from 1 to ${(await log.head(source)).pos}.`);

  const outpostInstanceId = input.outpostInstanceId ?? state.outpostInstanceId;
  // Never the checkout itself, which the user chose to keep this agent out of.
  const inNewWorktree = !input.workspaceRoot && (await wasRemoved(services, state));
  const workspaceRoot = inNewWorktree ? state.workspace?.worktree?.checkout : input.workspaceRoot;
  const place =
    workspaceRoot || input.outpostInstanceId
      ? await choosePlace(
          services,
          actor,
          {
            // An imported conversation names an outpost that this Habitat has never seen.
            outpostInstanceId:
              input.outpostInstanceId ?? ((await services.links.find(outpostInstanceId ?? "")) && outpostInstanceId),
            workspaceRoot: workspaceRoot ?? state.workspace?.root,
          },
          inNewWorktree,
        )
      : { outpostInstanceId, workspace: state.workspace };
  const at = new Date().toISOString();
  chain(afterCopy(state, from, place).map((event) => ({ ...event, actor, at })));
  await blobs.link(stream, new Set(copies.flatMap((events) => events.flatMap(blobsOf))));
  await log.restore(stream, copies).catch(abandon(services, place, inNewWorktree));
  // The fork exists by now, and its first turn tries again.
  await services.conversations.use(id, (fork) => syncProject(services, fork)).catch(() => {});
  return id;
}
