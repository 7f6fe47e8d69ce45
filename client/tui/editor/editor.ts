import { plainText } from "../../../domain/text.ts";
import { after, before, type Draft, lineEnd, lineStart, verticalMove } from "./layout.ts";

const WORD = /[\p{L}\p{N}\p{M}_]/u;
const UNDO_STEPS = 100;

function wordBack({ text, caret }: Draft, word = WORD): number {
  let at = caret;
  while (at > 0 && !word.test(text.charAt(at - 1))) at--;
  while (at > 0 && word.test(text.charAt(at - 1))) at--;
  return at;
}

function wordForward({ text, caret }: Draft): number {
  let at = caret;
  while (at < text.length && !WORD.test(text.charAt(at))) at++;
  while (at < text.length && WORD.test(text.charAt(at))) at++;
  return at;
}

type Targets = Record<string, (draft: Draft) => number>;

const MOVES: Targets = {
  left: before,
  "ctrl+b": before,
  right: after,
  "ctrl+f": after,
  home: lineStart,
  "ctrl+a": lineStart,
  end: lineEnd,
  "ctrl+e": lineEnd,
  "alt+b": wordBack,
  "alt+left": wordBack,
  "ctrl+left": wordBack,
  "alt+f": wordForward,
  "alt+right": wordForward,
  "ctrl+right": wordForward,
};
const DELETES: Targets = { backspace: before, delete: after, "ctrl+d": after };
const KILLS: Targets = {
  "ctrl+w": (draft) => wordBack(draft, /\S/),
  "alt+backspace": wordBack,
  "alt+d": wordForward,
  "ctrl+u": (draft) => Math.min(lineStart(draft), before(draft)),
  "ctrl+k": (draft) => Math.max(lineEnd(draft), after(draft)),
};

/** A text with a caret, and readline's keys. */
export class Editor implements Draft {
  text = "";
  caret = 0;
  #killed = "";
  #undo: Draft[] = [];

  set(text: string, caret = text.length): void {
    this.#undo = [...this.#undo.slice(-UNDO_STEPS), { text: this.text, caret: this.caret }];
    Object.assign(this, { text, caret });
  }

  insert(text: string): void {
    this.#replace(this.caret, plainText(text));
  }

  /** Whether there was a row to go to. */
  moveRow(step: number, width: number): boolean {
    const caret = verticalMove(this, width, step);
    this.caret = caret ?? this.caret;
    return caret !== undefined;
  }

  press(name: string): void {
    const [move, remove, kill] = [MOVES[name], DELETES[name], KILLS[name]];
    if (move) this.caret = move(this);
    else if (remove) this.#replace(remove(this), "");
    else if (kill) this.#killed = this.#replace(kill(this), "") || this.#killed;
    else if (name === "ctrl+y") this.insert(this.#killed);
    else if (name === "undo") Object.assign(this, this.#undo.pop());
  }

  /** Replaces what lies between the caret and `other`, and gives that back. */
  #replace(other: number, text: string): string {
    const [from, to] = [Math.min(this.caret, other), Math.max(this.caret, other)];
    const removed = this.text.slice(from, to);
    this.set(this.text.slice(0, from) + text + this.text.slice(to), from + text.length);
    return removed;
  }
}
