import { existsSync } from "node:fs";
import { lockHolder } from "../../deploy/home/lock.ts";
import { animaHome } from "../../deploy/home/paths.ts";
import { AnimaError } from "../../domain/errors.ts";
import type { Storage } from "../../events/storage.ts";
import { lockFile, storageOf, withStorage } from "../config.ts";

/** Opening storage creates it, which would make a mistyped ANIMA_HOME look like a sound, empty Habitat. */
export function existingHome(): string {
  const home = animaHome();
  const location = storageOf(home);
  if ("databaseUrl" in location || existsSync(location.sqliteFile)) return home;
  throw new AnimaError("NOT_FOUND", `There is no Habitat in ${home}. Check ANIMA_HOME, or start one with "anima up".`);
}

export const withExistingStorage = <T>(work: (storage: Storage) => Promise<T>): Promise<T> =>
  withStorage(existingHome(), work);

/** Whether any Habitat is running on this home's storage. */
export async function isServed(home: string): Promise<boolean> {
  if ("sqliteFile" in storageOf(home)) return lockHolder(lockFile(home)) !== undefined;
  return withStorage(home, async ({ cluster }) => !!(await cluster?.liveNodes())?.size);
}
