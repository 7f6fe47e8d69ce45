import { Editor } from "./editor/editor.ts";
import type { Key } from "./editor/keys.ts";
import type { Draft } from "./editor/layout.ts";

/** Asks for one value in place of the draft. The answer enters neither the history nor the scrollback. */
export class Question {
  readonly #editor = new Editor();

  constructor(
    readonly text: string,
    readonly secret: boolean,
    /** `null` cancels. */
    readonly settle: (answer: string | null) => void,
  ) {}

  get shown(): Draft {
    const { text, caret } = this.#editor;
    return { text: this.secret ? "•".repeat(text.length) : text, caret };
  }

  press({ name, text }: Key): void {
    if (name === "escape" || name === "ctrl+c") this.settle(null);
    else if (name === "enter") this.settle(this.#editor.text);
    // A value is often copied with the end of its line.
    else if (name === "text") this.#editor.insert(text.replace(/[\r\n]+$/, ""));
    else this.#editor.press(name);
  }
}
