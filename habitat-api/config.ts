import { statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readConfig } from "../deploy/home/config-file.ts";
import { configPath, normaliseHabitatUrl } from "../deploy/home/connection.ts";
import { privateFolder } from "../deploy/home/paths.ts";
import { modelSettings } from "../domain/model/settings.ts";
import { permissionRules } from "../domain/permissions/rules.ts";
import { kafkaSettings } from "../events/kafka/settings.ts";
import { openStorage, type Storage, type StorageLocation } from "../events/storage.ts";

const habitatConfig = z.strictObject({
  ...modelSettings.shape,
  ...kafkaSettings.shape,
  host: z.string().min(1).optional(),
  port: z.int().min(0).max(65_535).optional(),
  databaseUrl: z.string().min(1).optional(),
  eventStoreUrl: z.string().min(1).optional(),
  publicUrl: z.string().optional(),
  permissions: permissionRules.prefault({}),
});
export type HabitatConfig = z.infer<typeof habitatConfig>;

/** Returns a reader of `habitat.json` that sees edits, so that choosing a model needs no restart. */
export function configReader(home: string): () => HabitatConfig {
  const path = configPath(home, "habitat");
  let cached: { stamp: string; config: HabitatConfig } | undefined;
  return () => {
    const stats = statSync(path, { throwIfNoEntry: false });
    const stamp = `${stats?.mtimeMs} ${stats?.size}`;
    if (cached?.stamp !== stamp) cached = { stamp, config: readConfig(path, habitatConfig) };
    return cached.config;
  };
}

export function publicUrlOf(config: HabitatConfig): string | undefined {
  const url = process.env.ANIMA_PUBLIC_URL || config.publicUrl;
  return url ? normaliseHabitatUrl(url) : undefined;
}

export const lockFile = (home: string): string => join(home, "habitat.lock");
export const databaseFile = (home: string): string => join(home, "anima.db");

export function storageOf(home: string): StorageLocation {
  const databaseUrl = process.env.ANIMA_DATABASE_URL || configReader(home)().databaseUrl;
  const eventStoreUrl = process.env.ANIMA_EVENTSTORE_URL || configReader(home)().eventStoreUrl;
  return { ...(databaseUrl ? { databaseUrl } : { sqliteFile: databaseFile(home) }), eventStoreUrl };
}

export const openHomeStorage = (home: string): Promise<Storage> => openStorage(storageOf(privateFolder(home)));

export async function withStorage<T>(home: string, work: (storage: Storage) => Promise<T>): Promise<T> {
  const storage = await openHomeStorage(home);
  try {
    return await work(storage);
  } finally {
    await storage.close();
  }
}
