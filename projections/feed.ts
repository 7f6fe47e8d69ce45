/** Tells subscribers which rows changed. A slow one holds the latest version of each row, never a backlog. */
export class Feed<Row> {
  readonly #listeners = new Set<(row: Row) => void>();

  constructor(private readonly keyOf: (row: Row) => string) {}

  publish(rows: Row[]): void {
    for (const listener of this.#listeners) for (const row of rows) listener(row);
  }

  /** Changes count from this call, not from the first read. */
  follow(signal: AbortSignal, wanted: (row: Row) => boolean = () => true): AsyncGenerator<Row> {
    const changed = new Map<string, Row>();
    let wake: (() => void) | undefined;
    const listener = (row: Row) => {
      if (!wanted(row)) return;
      changed.set(this.keyOf(row), row);
      wake?.();
    };
    this.#listeners.add(listener);
    signal.addEventListener("abort", () => {
      this.#listeners.delete(listener);
      wake?.();
    });
    return (async function* () {
      while (!signal.aborted) {
        if (changed.size === 0) await new Promise<void>((resolve) => (wake = resolve));
        for (const [key, row] of changed) {
          changed.delete(key);
          yield row;
        }
      }
    })();
  }
}
