import type { Knex } from "knex";
import { isPostgres } from "./dialect.ts";
import { storageError } from "./errors.ts";
import type { SettingsTable } from "./settings.ts";

const OWED = "scrub_owed";
/** Rewriting this much takes well under a second. */
const AT_ONCE_BYTES = 64 * 2 ** 20;
const RETRY_MS = 10_000;

export interface ScrubberOptions {
  /** Brings the read models up to date, so that they too have dropped what was erased. */
  catchUp(): Promise<void>;
  isQuiet(): boolean;
  onError(error: unknown): void;
}

/**
 * Clears erased content from the file. `secure_delete` zeroes a deleted row, but not the stale copies that SQLite left
 * when it moved that row between pages. Only VACUUM removes those, and it holds up the Habitat while it rewrites the
 * file, so a large one waits until the log is quiet. That it is owed is stored, and so survives a crash.
 */
export class Scrubber {
  #erasing = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly db: Knex,
    private readonly settings: SettingsTable,
    private readonly options: ScrubberOptions,
  ) {}

  async resume(): Promise<void> {
    if (await this.settings.get(OWED)) this.#later();
  }

  async after(erase: () => Promise<void>): Promise<void> {
    // PostgreSQL's own vacuum reuses the space in time.
    if (isPostgres(this.db)) return erase().then(this.options.catchUp);
    this.#erasing++;
    try {
      await this.settings.set(OWED, true);
      await erase();
    } finally {
      this.#erasing--;
      this.#later();
    }
    const [size]: { bytes: number }[] = await this.db.raw(
      "select page_count * page_size as bytes from pragma_page_count(), pragma_page_size()",
    );
    await this.#scrub((size?.bytes ?? 0) <= AT_ONCE_BYTES).catch(this.options.onError);
  }

  async #scrub(rewrite: boolean): Promise<void> {
    await this.options.catchUp();
    if (rewrite) await this.db.raw("vacuum").catch((error) => Promise.reject(storageError(error)));
    const [checkpoint]: { busy: number }[] = await this.db.raw("pragma wal_checkpoint(truncate)");
    if (!rewrite || checkpoint?.busy || this.#erasing > 0) return;
    this.close();
    await this.settings.set(OWED, false);
  }

  #later(): void {
    this.close();
    this.#timer = setTimeout(async () => {
      this.#later();
      try {
        if (this.options.isQuiet()) await this.#scrub(true);
      } catch (error) {
        this.options.onError(error);
      }
    }, RETRY_MS).unref();
  }

  close(): void {
    clearTimeout(this.#timer);
  }
}
