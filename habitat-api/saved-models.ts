import type { Knex } from "knex";
import { AnimaError } from "../domain/errors.ts";
import { type ModelSettings, modelSettings } from "../domain/model/settings.ts";
import { takeTurn } from "../events/sql/dialect.ts";
import { SettingsTable } from "../events/sql/settings.ts";
import type { Storage } from "../events/storage.ts";

const KEY = "models";

async function read(db: Knex): Promise<ModelSettings> {
  const { data } = modelSettings.safeParse((await new SettingsTable(db).get(KEY)) ?? {});
  if (!data) throw new AnimaError("STORAGE_ERROR", "The saved model settings cannot be read. Restore a backup.");
  return data;
}

/** The model settings saved through the API. Every step reads them, so they are held in memory. */
export class SavedModels {
  private writing: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly storage: Pick<Storage, "db" | "cluster">,
    public current: ModelSettings,
  ) {
    // A node that cannot read them now reads them when it rejoins.
    const reload = () => this.reload().catch(() => {});
    storage.cluster?.on(KEY, reload);
    storage.cluster?.onRejoin(reload);
  }

  static async load(storage: Pick<Storage, "db" | "cluster">): Promise<SavedModels> {
    return new SavedModels(storage, await read(storage.db));
  }

  /** A provider in the file replaces a saved one whole, so that one's key never meets the other's address. */
  under(file: ModelSettings): ModelSettings {
    return { model: file.model ?? this.current.model, providers: { ...this.current.providers, ...file.providers } };
  }

  reload(): Promise<void> {
    return this.inTurn(async () => {
      this.current = await read(this.storage.db);
    });
  }

  /** One change at a time, on whichever node, each seeing the one before. */
  update(change: (settings: ModelSettings) => ModelSettings): Promise<void> {
    return this.inTurn(async () => {
      this.current = await this.storage.db.transaction(async (trx) => {
        await takeTurn(trx, "settings");
        const next = modelSettings.parse(change(await read(trx)));
        await new SettingsTable(trx).set(KEY, next);
        await this.storage.cluster?.publish(KEY, null, { trx });
        return next;
      });
    });
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.writing.then(work);
    this.writing = done.catch(() => {});
    return done;
  }
}
