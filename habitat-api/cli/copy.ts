import { existsSync } from "node:fs";
import { animaHome } from "../../deploy/home/paths.ts";
import { AnimaError } from "../../domain/errors.ts";
import { copyStorage } from "../../events/copy.ts";
import { openStorage } from "../../events/storage.ts";
import { openReadModels } from "../../projections/read-models.ts";
import { databaseFile, storageOf } from "../config.ts";
import { lockHome } from "../habitat.ts";
import { counted } from "./print.ts";

export async function copyToPostgres(): Promise<void> {
  const home = animaHome();
  const [sqliteFile, location] = [databaseFile(home), storageOf(home)];
  if (!("databaseUrl" in location))
    throw new AnimaError("BAD_INPUT", "Set ANIMA_DATABASE_URL to the empty database to copy into.");
  if (location.eventStoreUrl)
    throw new AnimaError("BAD_INPUT", "A Habitat whose events are in EventStoreDB cannot be copied.");
  if (!existsSync(sqliteFile))
    throw new AnimaError("NOT_FOUND", `There is no ${sqliteFile} to copy. Check ANIMA_HOME.`);
  // A Habitat that went on writing to the file would leave the copy behind.
  const lock = await lockHome(home);
  const source = await openStorage({ sqliteFile });
  try {
    const target = await openStorage({ databaseUrl: location.databaseUrl });
    try {
      const { events, streams } = await copyStorage(source, target);
      console.error("Building the read models…");
      await (await openReadModels(target)).follower.catchUp();
      console.log(
        `Copied and verified ${counted(events, "event")} in ${counted(streams, "stream")}. ${sqliteFile} is unchanged.`,
      );
    } finally {
      await target.close();
    }
  } finally {
    await source.close();
    lock.release();
  }
}
