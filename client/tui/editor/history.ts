import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { privateFolder } from "../../../deploy/home/paths.ts";
import { plainText } from "../../../domain/text.ts";

const KEPT = 500;

function parse(line: string): string[] {
  try {
    const entry: unknown = JSON.parse(line);
    return typeof entry === "string" ? [plainText(entry)] : [];
  } catch {
    return [];
  }
}

/** What was sent before. The file is appended to, so that several terminals share it. */
export class History {
  readonly #path: string;
  readonly #entries: string[];
  #back = 0;
  #draft = "";

  constructor(home: string) {
    this.#path = join(privateFolder(home), "history.jsonl");
    const lines = existsSync(this.#path) ? readFileSync(this.#path, "utf8").split("\n") : [];
    if (lines.length > 2 * KEPT) writeFileSync(this.#path, lines.slice(-KEPT).join("\n"));
    this.#entries = lines.slice(-KEPT).flatMap(parse);
  }

  add(text: string): void {
    this.#back = 0;
    if (text === this.#entries.at(-1)) return;
    this.#entries.push(text);
    try {
      appendFileSync(this.#path, `${JSON.stringify(text)}\n`, { mode: 0o600 });
    } catch {
      // A full disk must not hold up the message.
    }
  }

  /** The entry before (-1) or after (1) the one shown; after the last comes the draft that was set aside. */
  move(step: number, shown: string): string | undefined {
    const back = this.#back - step;
    if (back < 0 || back > this.#entries.length) return undefined;
    if (this.#back === 0) this.#draft = shown;
    this.#back = back;
    return back === 0 ? this.#draft : this.#entries.at(-back);
  }
}
