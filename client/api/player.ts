import type { RecordedEvent } from "../../domain/conversation/events.ts";
import { evolve, NO_CONVERSATION } from "../../domain/conversation/state.ts";
import { foldEvents } from "../../domain/transcript/fold.ts";
import { pauseBetween } from "../../domain/transcript/replay.ts";
import type { ConversationSnapshot } from "./live-conversation.ts";

export const SPEEDS = [0.5, 1, 2, 4, 16, 64] as const;

/** The most events folded in one task. A longer way is covered in several, so that input is never held up. */
const SLICE = 2000;
/** Each holds a list of items, so their spacing widens as the stream grows, to keep memory in proportion to it. */
const MOST_CHECKPOINTS = 128;
const FIRST_SPACING = 500;
/** Events closer together than this are played as one. */
const FRAME_MS = 16;

const START: ConversationSnapshot = { loaded: true, state: NO_CONVERSATION, items: [], hasMoreBefore: false };

/** Replaced whole at each change. */
export interface Playback {
  /** The position of the last event that has happened. */
  pos: number;
  playing: boolean;
  speed: number;
  /** The conversation at `pos`. During a long seek, it is still the one from before; at first there is none. */
  snapshot: ConversationSnapshot | undefined;
}

type Timer = ReturnType<typeof setTimeout> | undefined;

/** Moves through a stream's events. It only reads them, so it can cause no effect. */
export class Player {
  playback: Playback = { pos: 0, playing: false, speed: 1, snapshot: undefined };
  #events: readonly RecordedEvent[] = [];
  /** The one at index `i` is the conversation after `i * #spacing` events. */
  #checkpoints = [START];
  #spacing = FIRST_SPACING;
  #cursor = START;
  #nextSlice: Timer;
  #nextFrame: Timer;
  readonly #listeners = new Set<() => void>();

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  /** Takes the stream from its start, and again whenever it has grown. The first call moves to its end. */
  load(events: readonly RecordedEvent[]): void {
    this.#events = events;
    if (this.playback.pos === 0) this.seek(events.length);
  }

  /** Playing goes on from the new position. */
  seek(pos: number): void {
    if (this.#events.length === 0) return;
    this.#moveTo(Math.max(1, Math.min(this.#events.length, pos)));
  }

  step(by: number): void {
    this.pause();
    this.seek(this.playback.pos + by);
  }

  /** To the end of the previous or next turn; where there is none, to that end of the stream. */
  stepTurn(direction: 1 | -1): void {
    let by = direction;
    const eventAt = () => this.#events[this.playback.pos + by - 1];
    while (eventAt() && eventAt()?.type !== "TurnEnded") by += direction;
    this.step(by);
  }

  /** At the end, it starts again. */
  play(): void {
    if (this.playback.pos === this.#events.length) this.seek(1);
    this.#set({ playing: this.playback.pos < this.#events.length });
    this.#schedule();
  }

  pause(): void {
    clearTimeout(this.#nextFrame);
    if (this.playback.playing) this.#set({ playing: false });
  }

  toggle(): void {
    if (this.playback.playing) this.pause();
    else this.play();
  }

  setSpeed(speed: number): void {
    this.#set({ speed });
    this.#schedule();
  }

  /** Leaves no timer running. */
  stop(): void {
    this.pause();
    clearTimeout(this.#nextSlice);
  }

  #moveTo(pos: number): void {
    clearTimeout(this.#nextSlice);
    clearTimeout(this.#nextFrame);
    if (!this.#foldTowards(pos)) {
      this.#nextSlice = setTimeout(() => this.#moveTo(pos));
      if (pos !== this.playback.pos) this.#set({ pos });
      return;
    }
    this.#set({ pos, snapshot: this.#cursor, playing: this.playback.playing && pos < this.#events.length });
    this.#schedule();
  }

  /** Whether the cursor has arrived. */
  #foldTowards(pos: number): boolean {
    const here = () => this.#cursor.state.headPos;
    const nearest = this.#checkpoints[Math.min(Math.floor(pos / this.#spacing), this.#checkpoints.length - 1)] ?? START;
    if (here() > pos || here() < nearest.state.headPos) this.#cursor = nearest;
    const stop = Math.min(pos, here() + SLICE);
    while (here() < stop) {
      const due = this.#checkpoints.length * this.#spacing;
      const events = this.#events.slice(here(), Math.min(stop, due));
      const { state, items } = this.#cursor;
      this.#cursor = { ...START, state: events.reduce(evolve, state), items: foldEvents(events, [...items]) };
      if (here() === due) this.#keepCheckpoint();
    }
    return stop === pos;
  }

  #keepCheckpoint(): void {
    if (this.#checkpoints.push(this.#cursor) <= MOST_CHECKPOINTS) return;
    this.#checkpoints = this.#checkpoints.filter((_, index) => index % 2 === 0);
    this.#spacing *= 2;
  }

  #schedule(): void {
    clearTimeout(this.#nextFrame);
    const { playing, speed, pos: from } = this.playback;
    if (!playing) return;
    let [pos, wait] = [from, 0];
    for (; pos < from + SLICE; pos++) {
      const [shown, next] = [this.#events[pos - 1], this.#events[pos]];
      if (!shown || !next) break;
      const pause = pauseBetween(shown, next, speed);
      // What precedes a long pause is shown before that pause, not after it.
      if (pos > from && pause > 0 && wait + pause > FRAME_MS) break;
      wait += pause;
    }
    this.#nextFrame = setTimeout(() => this.#moveTo(pos), wait);
  }

  #set(change: Partial<Playback>): void {
    this.playback = { ...this.playback, ...change };
    for (const listener of this.#listeners) listener();
  }
}
