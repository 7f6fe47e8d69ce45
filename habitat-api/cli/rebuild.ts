import { AnimaError } from "../../domain/errors.ts";
import { formatDuration } from "../../domain/transcript/replay.ts";
import { openReadModels } from "../../projections/read-models.ts";
import { withStorage } from "../config.ts";
import { lockHome } from "../habitat.ts";
import { existingHome, isServed } from "./existing-home.ts";
import { counted } from "./print.ts";

const PROGRESS_MS = 1000;

export async function rebuild(): Promise<void> {
  const home = existingHome();
  if (await isServed(home))
    throw new AnimaError("CONFLICT", `A Habitat is serving from ${home}. Stop it, then rebuild.`);
  const lock = await lockHome(home);
  await withStorage(home, async (storage) => {
    const started = Date.now();
    const { follower } = await openReadModels(storage);
    await follower.reset();
    let events = 0;
    let shownAt = 0;
    await follower.catchUp((done) => {
      events = done;
      if (Date.now() - shownAt < PROGRESS_MS) return;
      shownAt = Date.now();
      console.error(`${counted(done, "event")} so far`);
    });
    console.log(`Rebuilt the read models from ${counted(events, "event")} in ${formatDuration(Date.now() - started)}.`);
  }).finally(() => lock.release());
}
