import type { Services } from "../../commands/services.ts";

const SWEEP_MS = 1000;

/** Without a cluster there is one Habitat at a time, so whatever the log says is held was held by a dead one. */
async function deadOf({ cluster }: Services): Promise<(node: string | undefined) => boolean> {
  const live = await cluster?.liveNodes();
  return (node) => !node || !live?.has(node);
}

/** Records that the outposts of dead nodes have left. */
export async function releaseOutposts(services: Services): Promise<void> {
  await services.views.follower.catchUp();
  const attached = (await services.views.outposts.list()).filter(({ state }) => state.bootId);
  const isDead = await deadOf(services);
  const stranded = attached.filter(({ state }) => isDead(state.node));
  await Promise.all(
    stranded.map(({ id, state }) =>
      services.outposts.use(id, (outpost) => outpost.state.attachment === state.attachment && outpost.detach()),
    ),
  );
}

/** Wakes the open turns that no other living node runs. */
export async function adoptTurns(services: Services): Promise<void> {
  const open = await services.views.conversations.withOpenTurn();
  const isDead = await deadOf(services);
  for (const { id, state } of open) if (isDead(state.turn?.node)) services.turns.wake(id);
}

/** Keeps taking over from nodes that die. Returns the function that stops it. */
export function watchNodes(services: Services): () => void {
  let sweeping = false;
  const timer = setInterval(async () => {
    if (sweeping || !services.cluster?.joined) return;
    sweeping = true;
    await releaseOutposts(services)
      .then(() => adoptTurns(services))
      .catch((error) => services.report(error, "checking the other nodes"));
    sweeping = false;
  }, SWEEP_MS);
  return () => clearInterval(timer);
}
