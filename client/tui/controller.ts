import type { Mode } from "../../domain/conversation/events.ts";
import { UNQUEUE } from "../api/composing.ts";
import type { HabitatConnection } from "../api/connection.ts";
import { parseCommand } from "../api/slash-commands.ts";
import { Chooser } from "./chooser.ts";
import { Editor } from "./editor/editor.ts";
import type { History } from "./editor/history.ts";
import type { Key } from "./editor/keys.ts";
import { completer, findConversations, Menu } from "./menus.ts";
import { type Prompt, promptOf } from "./prompts.ts";
import { Question } from "./question.ts";
import { safe, wrap } from "./render/style.ts";
import { type Leaving, Session, type Start } from "./session.ts";
import { Unfolder } from "./unfold.ts";

/** The way from ask to plan never leads through auto, which would let a waiting call run. */
const NEXT_MODE: Record<Mode, Mode> = { ask: "plan", plan: "auto", auto: "ask" };
const STEPS: Record<string, number> = { up: -1, "ctrl+p": -1, down: 1, "ctrl+n": 1 };

/** Leaves room for the margin and for the cursor after the last character. */
export const editorWidth = (columns: number): number => Math.max(4, columns - 4);

const columns = (): number => process.stdout.columns || 80;

/** Turns keys into changes of the draft and into actions on the session. */
export class Controller {
  readonly session: Session;
  readonly menu = new Menu();
  chooser: Chooser | undefined;
  /** The picker's search, while it is open. */
  search: Editor | undefined;
  question: Question | undefined;
  leaving: Leaving | undefined;
  /** Blocks of rows that wait to go into the scrollback. */
  readonly printing: string[][] = [];
  version = 0;
  readonly #listeners = new Set<() => void>();
  readonly #complete: ReturnType<typeof completer>;
  readonly #unfolder = new Unfolder();
  #searching: Promise<void> = Promise.resolve();
  #modes: Mode[] = [];
  #pending = false;

  constructor(
    habitat: HabitatConnection,
    start: Start,
    readonly editor: Editor,
    private readonly history: History,
    private readonly ssh: { prompt: Prompt | undefined; loggingIn: boolean },
  ) {
    const { changed, print, ask, pick, leave } = this;
    this.session = new Session(habitat, start, { changed, print, ask, pick, leave });
    this.#complete = completer(this.session, this.menu);
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  /** A burst of keys or events is drawn once. */
  readonly changed = (): void => {
    const prompt = promptOf(this.session, this.ssh.prompt);
    if (prompt?.id !== this.chooser?.prompt.id) {
      // A reply that another client made needless is not lost.
      if (this.chooser?.reply?.text) this.history.add(this.chooser.reply.text);
      this.chooser = prompt && new Chooser(prompt, this.editor.text !== "", this.session, this.changed);
    }
    if (this.chooser && !this.editor.text) this.chooser.overDraft = false;
    if (this.#pending) return;
    this.#pending = true;
    setImmediate(() => {
      this.#pending = false;
      this.version++;
      for (const listener of this.#listeners) listener();
    });
  };

  readonly print = (text: string): void => {
    this.printing.push(wrap(safe(text), columns()));
    this.changed();
  };

  readonly ask = (text: string, secret: boolean): Promise<string | null> =>
    new Promise((resolve) => {
      if (this.leaving) return resolve(null);
      this.question?.settle(null);
      this.question = new Question(text, secret, (answer) => {
        this.question = undefined;
        resolve(answer);
      });
      this.changed();
    });

  readonly leave = (leaving: Leaving): void => {
    this.leaving ??= leaving;
    this.question?.settle(null);
    this.changed();
  };

  readonly pick = (words: string): void => {
    this.search = new Editor();
    this.search.insert(words);
    this.#find(words);
    this.changed();
  };

  /** Whether Enter would answer the open question with the draft. */
  get answering(): boolean {
    return Boolean(this.chooser?.prompt.answer && !this.chooser.overDraft);
  }

  readonly press = (key: Key): void => {
    this.session.problem = undefined;
    if (this.question) this.question.press(key);
    // A password typed ahead of its question would go to the model.
    else if (this.ssh.loggingIn && key.name !== "ctrl+c") this.session.problem = "Still connecting. That was ignored.";
    else if (key.name === "ctrl+o") this.#unfold();
    else if (this.search) this.#inPicker(key, this.search);
    else if (!this.chooser?.press(key) && !this.#inMenu(key)) this.#inDraft(key);
    this.changed();
  };

  #unfold(): void {
    const rows = this.#unfolder.next(this.session.snapshot.items, columns());
    if (rows) this.printing.push(rows);
    else this.session.problem = "Nothing more is folded.";
  }

  #find(words: string): void {
    this.#searching = this.menu.load(() => findConversations(this.session, words));
    this.session.attempt(this.#searching);
  }

  #inPicker({ name, text }: Key, search: Editor): void {
    const words = search.text;
    const step = STEPS[name];
    if (step) this.menu.move(step);
    else if (name === "escape" || name === "ctrl+c") {
      this.search = undefined;
      this.menu.show([]);
    } else if (name === "enter") {
      const open = () => {
        const entry = this.search && this.menu.entries[this.menu.selected];
        if (entry) this.leave({ type: "open", conversationId: entry.text });
      };
      this.session.attempt(this.#searching.then(open));
    } else if (name === "text") search.insert(text.replace(/\s/g, " "));
    else search.press(name);
    if (search.text !== words) this.#find(search.text);
  }

  #inMenu({ name }: Key): boolean {
    const { menu, editor } = this;
    const entry = menu.entries[menu.selected];
    const step = STEPS[name];
    if (menu.loading && (name === "tab" || (entry && name === "enter"))) {
      // The entries on show are for earlier text.
      const { text } = editor;
      this.session.attempt(this.#searching.then(() => editor.text === text && this.press({ name, text: "" })));
      return true;
    }
    if (!entry) return menu.loading && step !== undefined;
    if (step) menu.move(step);
    else if (name === "escape") menu.show([]);
    else if (name === "tab" || name === "enter") {
      editor.set(entry.text, entry.caret);
      if (name === "enter" && entry.ready) this.#submit(false);
      else this.#suggest();
    } else return false;
    return true;
  }

  #suggest(): void {
    this.#searching = this.#complete(this.editor);
    this.session.attempt(this.#searching);
  }

  #inDraft({ name, text: typed }: Key): void {
    const { editor, session } = this;
    const { text, caret } = editor;
    const busy = session.snapshot.state.turn !== null || session.outbox.length > 0;
    const step = STEPS[name];
    if (step) this.#step(step);
    else if (name === "enter" && text[caret - 1] === "\\") {
      editor.press("backspace");
      editor.insert("\n");
    } else if (name === "enter" || (name === "tab" && busy)) this.#submit(name === "tab");
    else if (name === "shift+tab") session.attempt(this.#nextMode());
    else if (name === "escape" && busy) session.attempt(session.stop());
    else if ((name === "ctrl+c" || name === "ctrl+d") && !text) this.leave({ type: "quit" });
    else {
      if (name === "ctrl+c") editor.set("");
      else if (name === "text" || name === "newline") editor.insert(name === "text" ? typed : "\n");
      else editor.press(name);
      this.#suggest();
    }
  }

  #step(step: number): void {
    const { editor, chooser, session } = this;
    if (editor.moveRow(step, editorWidth(columns()))) return;
    const queued = session.snapshot.state.queue.at(-1);
    if (step < 0 && !editor.text && queued && !queued.images?.length && session.live) {
      const taken = session.habitat.request(UNQUEUE, { conversationId: session.live.id, requestId: queued.requestId });
      session.attempt(taken.then(() => editor.insert(queued.text)));
      return;
    }
    const recalled = this.history.move(step, editor.text);
    if (recalled !== undefined) editor.set(recalled);
    else if (step > 0 && chooser?.armed) chooser.selected = 0;
  }

  /** Presses that come faster than the Habitat's answers still go one mode each. */
  async #nextMode(): Promise<void> {
    const mode = NEXT_MODE[this.#modes.at(-1) ?? this.session.snapshot.state.mode];
    this.#modes.push(mode);
    await this.session.configure({ mode }).finally(() => this.#modes.shift());
  }

  #submit(queue: boolean): void {
    const { editor, session } = this;
    const text = editor.text.trimEnd();
    if (!text) return;
    const answer = this.answering && !queue && !parseCommand(text, session.commands) && this.chooser?.prompt.answer;
    this.history.add(text);
    editor.set("");
    this.menu.show([]);
    const giveBack = (error: unknown) => {
      editor.set([text, editor.text].filter(Boolean).join("\n"));
      throw error;
    };
    session.attempt((answer ? answer(text) : session.submit(text, queue)).catch(giveBack));
  }
}
