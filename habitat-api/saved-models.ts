import { AnimaError } from "../domain/errors.ts";
import { type ModelSettings, modelSettings } from "../domain/model/settings.ts";
import type { SettingsTable } from "../events/sql/settings.ts";

const KEY = "models";

/** The model settings saved through the API. Every step reads them, so they are held in memory. */
export class SavedModels {
  private writing: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly table: SettingsTable,
    public current: ModelSettings,
  ) {}

  static async load(table: SettingsTable): Promise<SavedModels> {
    const { data } = modelSettings.safeParse((await table.get(KEY)) ?? {});
    if (!data) throw new AnimaError("STORAGE_ERROR", "The saved model settings cannot be read. Restore a backup.");
    return new SavedModels(table, data);
  }

  /** A provider in the file replaces a saved one whole, so that one's key never meets the other's address. */
  under(file: ModelSettings): ModelSettings {
    return { model: file.model ?? this.current.model, providers: { ...this.current.providers, ...file.providers } };
  }

  /** One change at a time, each seeing the one before. */
  update(change: (settings: ModelSettings) => ModelSettings): Promise<void> {
    const written = this.writing.then(async () => {
      const next = modelSettings.parse(change(this.current));
      await this.table.set(KEY, next);
      this.current = next;
    });
    this.writing = written.catch(() => {});
    return written;
  }
}
