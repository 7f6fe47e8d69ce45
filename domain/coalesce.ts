import { COALESCE_MS } from "./limits.ts";
import { clip, withoutHalfPair } from "./text.ts";

export const MAX_PIECE_UNITS = 64 * 1024;

/** Joins many small pieces of text into few: the first is emitted at once, the rest every `COALESCE_MS`. */
export class Coalescer {
  #pending = "";
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly emit: (text: string) => void) {}

  push(text: string): void {
    this.#pending += text;
    if (this.#timer === undefined) this.#tick();
  }

  /** Emits all that is held and stops the timer. The next piece is again emitted at once. */
  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#release(this.#pending);
  }

  #tick(): void {
    const ready = withoutHalfPair(this.#pending);
    this.#timer = ready ? setTimeout(() => this.#tick(), COALESCE_MS) : undefined;
    this.#release(ready);
  }

  #release(ready: string): void {
    this.#pending = this.#pending.slice(ready.length);
    for (let rest = ready; rest;) {
      const piece = clip(rest, MAX_PIECE_UNITS);
      rest = rest.slice(piece.length);
      this.emit(piece);
    }
  }
}
