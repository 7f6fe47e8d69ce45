import { Coalescer, MAX_PIECE_UNITS } from "../domain/coalesce.ts";
import { LIMITS } from "../domain/limits.ts";
import { clip, clipBytes } from "../domain/text.ts";

const CUT_NOTE = "\n[Live output stops here. The result will show the end.]\n";
/** A quick command exits just after it prints. Its result then says it all, which saves the Habitat a commit. */
const FIRST_WAIT_MS = 5;

/** One call's live output, coalesced and capped, and held until the Habitat has it. */
export class LiveOutput {
  #offset = 0;
  #unsent = "";
  #room = LIMITS.liveOutputBytes - CUT_NOTE.length;
  #firstWait: NodeJS.Timeout | undefined;
  #flowing = false;
  readonly #coalescer: Coalescer;

  constructor(onReady: () => void) {
    const flow = () => {
      this.#flowing = true;
      onReady();
    };
    this.#coalescer = new Coalescer((text) => {
      this.#unsent += text;
      if (this.#flowing) onReady();
      else this.#firstWait ??= setTimeout(flow, FIRST_WAIT_MS);
    });
  }

  push(text: string): void {
    if (this.#room < 0) return;
    const kept = clipBytes(text, this.#room);
    const full = kept.length < text.length;
    this.#room = full ? -1 : this.#room - Buffer.byteLength(kept);
    this.#coalescer.push(full ? kept + CUT_NOTE : kept);
  }

  /** No more will come. `result` is the output of the call's result. */
  end(result: string): void {
    this.#coalescer.flush();
    clearTimeout(this.#firstWait);
    if (!this.#flowing && result.includes(this.#unsent)) this.#unsent = "";
    this.#flowing = true;
  }

  /** The oldest piece that has not been acknowledged. */
  next(): { offset: number; text: string } | undefined {
    return this.#flowing && this.#unsent
      ? { offset: this.#offset, text: clip(this.#unsent, MAX_PIECE_UNITS) }
      : undefined;
  }

  endsWith(piece: { text: string }): boolean {
    return this.#unsent.length === piece.text.length;
  }

  acknowledge(piece: { text: string }): void {
    this.#offset += piece.text.length;
    this.#unsent = this.#unsent.slice(piece.text.length);
  }

  /** For when the Habitat refuses a piece: what follows it would leave a gap. */
  abandon(): void {
    this.#room = -1;
    this.#coalescer.flush();
    this.#unsent = "";
  }
}
