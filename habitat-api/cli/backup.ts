import { randomUUID } from "node:crypto";
import { closeSync, fsyncSync, lstatSync, openSync, renameSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { animaHome, privateFolder } from "../../deploy/home/paths.ts";
import { AnimaError } from "../../domain/errors.ts";
import { copyStorage } from "../../events/copy.ts";
import { storageError } from "../../events/sql/errors.ts";
import { openStorage, type Storage } from "../../events/storage.ts";
import { storageOf } from "../config.ts";
import { withExistingStorage } from "./existing-home.ts";

function assertFree(target: string): void {
  if (!lstatSync(target, { throwIfNoEntry: false })) return;
  throw new AnimaError("CONFLICT", `${target} already exists. Name a new file: a backup never replaces anything.`);
}

/** A backup is a SQLite file, whatever the store. */
async function writeCopy(storage: Storage, sqliteFile: string): Promise<unknown> {
  if (!storage.cluster) return storage.db.raw("vacuum into ?", [sqliteFile]);
  const copy = await openStorage({ sqliteFile });
  return copyStorage(storage, copy).finally(copy.close);
}

export const backup = ({ path }: { path: string }) =>
  withExistingStorage(async (storage) => {
    if (storageOf(animaHome()).eventStoreUrl) {
      throw new AnimaError(
        "BAD_INPUT",
        "This command cannot copy events in EventStoreDB. Back up that server, then the SQL database, with their own tools.",
      );
    }
    const target = resolve(path);
    assertFree(target);
    privateFolder(dirname(target));
    // Only a finished copy gets the name. SQLite fills an empty file, which so is private from its first byte.
    const partial = `${target}.${randomUUID()}.partial`;
    const descriptor = openSync(partial, "wx", 0o600);
    try {
      await writeCopy(storage, partial).catch((error) => Promise.reject(storageError(error)));
      fsyncSync(descriptor);
      assertFree(target);
      renameSync(partial, target);
    } finally {
      closeSync(descriptor);
      rmSync(partial, { force: true });
    }
    console.log(`Backed up to ${target}. Keep it private: it holds every conversation and the stored settings.`);
  });
