import { hasCode } from "../domain/errors.ts";

interface Loaded {
  readonly broken: Error | undefined;
  readonly isEmpty: boolean;
  durable(): Promise<void>;
  refresh(): Promise<void>;
  follow(): () => void;
}

interface Entry<A> {
  loading: Promise<A>;
  aggregate?: A;
  users: number;
  unfollow?(): void;
  expiry?: NodeJS.Timeout;
}

const IDLE_MS = 120_000;
const MAX_IDLE = 16;
const CONFLICT_TRIES = 10;
/** An answer that streams on another node can get in first many times in a row. */
const CONFLICT_PATIENCE_MS = 60_000;

/** Keeps one aggregate for each id while it is in use, and a few for a short while after. */
export class Registry<A extends Loaded> {
  readonly #entries = new Map<string, Entry<A>>();
  /** Oldest first. */
  readonly #idle = new Set<string>();

  constructor(
    private readonly load: (id: string) => Promise<A>,
    /** Other nodes append too, so an aggregate is brought up to date for each use, and kept so during it. */
    private readonly shared = false,
  ) {}

  get size(): number {
    return this.#entries.size;
  }

  /** Runs `work`, and resolves once what it recorded is durable. If another writer got in first, it runs again. */
  async use<T>(id: string, work: (aggregate: A) => T | Promise<T>): Promise<T> {
    const patientUntil = performance.now() + CONFLICT_PATIENCE_MS;
    for (let tries = 1; ; tries++) {
      const entry = this.#acquire(id);
      try {
        const aggregate = entry.aggregate ?? (await entry.loading);
        entry.aggregate = aggregate;
        if (this.shared) {
          entry.unfollow ??= aggregate.follow();
          await aggregate.refresh();
        }
        const result = await work(aggregate);
        await aggregate.durable();
        return result;
      } catch (error) {
        const overtaken = error === entry.aggregate?.broken && hasCode(error, "CONFLICT");
        if (!overtaken || (tries >= CONFLICT_TRIES && performance.now() > patientUntil)) throw error;
      } finally {
        this.#release(id, entry);
      }
    }
  }

  #acquire(id: string): Entry<A> {
    let entry = this.#entries.get(id);
    clearTimeout(entry?.expiry);
    this.#idle.delete(id);
    if (!entry || entry.aggregate?.broken) {
      entry = { loading: this.load(id), users: 0 };
      this.#entries.set(id, entry);
    }
    entry.users++;
    return entry;
  }

  #release(id: string, entry: Entry<A>): void {
    if (--entry.users > 0) return;
    entry.unfollow?.();
    entry.unfollow = undefined;
    if (this.#entries.get(id) !== entry) return;
    if (!entry.aggregate || entry.aggregate.broken || entry.aggregate.isEmpty) {
      this.#evict(id);
      return;
    }
    entry.expiry = setTimeout(() => this.#evict(id), IDLE_MS).unref();
    const [oldest] = this.#idle.add(id);
    if (oldest !== undefined && this.#idle.size > MAX_IDLE) this.#evict(oldest);
  }

  #evict(id: string): void {
    clearTimeout(this.#entries.get(id)?.expiry);
    this.#entries.delete(id);
    this.#idle.delete(id);
  }
}
