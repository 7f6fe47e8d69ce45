import { Editor } from "./editor/editor.ts";
import type { Key } from "./editor/keys.ts";
import type { Choice, Prompt } from "./prompts.ts";
import type { Session } from "./session.ts";

/** A key this soon after a prompt appeared was meant for something else. */
const SETTLE_MS = 400;

/** A prompt's choices. None is selected until Down is pressed, and typing unselects, so typing never decides. */
export class Chooser {
  selected = -1;
  armed = false;
  /** The text that the selected choice asked for, apart from the draft. */
  reply: Editor | undefined;

  constructor(
    readonly prompt: Prompt,
    /** A draft that was begun before a question is no answer to it. */
    public overDraft: boolean,
    private readonly session: Session,
    changed: () => void,
  ) {
    setTimeout(() => {
      this.armed = true;
      changed();
    }, SETTLE_MS).unref();
  }

  /** Whether the key was for the choices. */
  press({ name, text }: Key): boolean {
    const { choices } = this.prompt;
    const choice = choices[this.selected];
    if (!choice) return false;
    if (name === "escape" || name === "ctrl+c") this.#unselect();
    else if (name === "enter") this.#confirm(choice);
    else if (this.reply && name === "text") this.reply.insert(text);
    else if (this.reply) this.reply.press(name);
    else if (name === "up") this.selected--;
    else if (name === "down") this.selected = Math.min(this.selected + 1, choices.length - 1);
    else {
      this.#unselect();
      return false;
    }
    return true;
  }

  #confirm(choice: Choice): void {
    const text = this.reply?.text.trim() ?? "";
    if (choice.asks && !text) this.reply ??= new Editor();
    else if (this.armed) {
      this.armed = false;
      const done = choice.run(text).then(() => this.#unselect());
      this.session.attempt(
        done.finally(() => {
          this.armed = true;
        }),
      );
    }
  }

  #unselect(): void {
    this.selected = -1;
    this.reply = undefined;
  }
}
