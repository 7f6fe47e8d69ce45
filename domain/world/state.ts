import { accept, type Decision, reject } from "../decision.ts";
import { LIMITS } from "../limits.ts";
import type { ProjectIdentity } from "../project/context.ts";
import { byteLength } from "../text.ts";
import type { Checkout, WorldEvent, WorldEventData } from "./events.ts";

const NO_WORLD = reject(
  "NOT_FOUND",
  "There is no such project World. The private World and the Commons hold no notes.",
);
const NO_NOTE = reject("NOT_FOUND", "There is no such note in this World.");
const BAD_TITLE = reject("BAD_INPUT", `A title has from 1 to ${LIMITS.titleLength} characters.`);

export const oneLine = (title: string): string => title.replace(/[\s\p{Cc}]+/gu, " ").trim();
const isTitle = (title: string) => title.length > 0 && title.length <= LIMITS.titleLength;
const folded = (title: string) => oneLine(title).normalize("NFKC").toLowerCase();
const nameOf = ({ instanceId, workspaceRoot }: Checkout) => `${instanceId}:${workspaceRoot}`;

/** What deciding needs to know of a World. The notes' content stays in the log and the read models. */
export class WorldState {
  /** Absent in the private World and the Commons. */
  project: WorldEventData["WorldCreated"] | undefined;
  /** Its first checkout, for as long as that is taken at its word. */
  #founder: WorldEventData["WorldCreated"] | undefined;
  readonly #checkouts = new Set<string>();
  /** Folded titles by note id, and the reverse. */
  readonly #titles = new Map<string, string>();
  readonly #ids = new Map<string, string>();
  readonly #requests = new Set<string>();

  apply(event: WorldEvent): void {
    switch (event.type) {
      case "WorldCreated":
        this.project = event.data;
        this.#founder = event.data;
        break;
      case "OriginSeen":
        this.#founder = undefined;
        break;
      case "CheckoutJoined":
        this.#checkouts.add(nameOf(event.data));
        break;
      case "NoteWritten": {
        const { id, title, requestId } = event.data;
        this.#forget(id);
        this.#titles.set(id, folded(title));
        this.#ids.set(folded(title), id);
        if (requestId) this.#requests.add(requestId);
        break;
      }
      case "NoteDeleted":
        this.#forget(event.data.id);
        break;
      default:
    }
  }

  #forget(id: string): void {
    this.#ids.delete(this.#titles.get(id) ?? "");
    this.#titles.delete(id);
  }

  /** A repository can pin any key, but it cannot choose the origin that it was cloned from. */
  admits(checkout: Checkout, { originKey }: ProjectIdentity): boolean {
    const matches = originKey !== null && [this.project?.stableKey, this.#founder?.originKey].includes(originKey);
    const name = nameOf(checkout);
    return matches || this.#checkouts.has(name) || (!!this.#founder && name === nameOf(this.#founder.checkout));
  }

  /** Pinning another project's key first must not give a repository the notes that the real one writes later. */
  visit(checkout: Checkout, { originKey }: ProjectIdentity): Decision<WorldEvent> {
    const founder = this.#founder;
    const displaced = founder && originKey === founder.stableKey && founder.originKey !== originKey;
    return displaced ? accept({ type: "OriginSeen", data: checkout }) : accept();
  }

  noteTitled(title: string): string | undefined {
    return this.#ids.get(folded(title));
  }

  join(checkout: Checkout): Decision<WorldEvent> {
    if (!this.project) return NO_WORLD;
    return this.#checkouts.has(nameOf(checkout)) ? accept() : accept({ type: "CheckoutJoined", data: checkout });
  }

  rename(written: string): Decision<WorldEvent> {
    if (!this.project) return reject("NOT_FOUND", "There is no such project World.");
    const title = oneLine(written);
    return isTitle(title) ? accept({ type: "WorldRenamed", data: { title } }) : BAD_TITLE;
  }

  writeNote(note: WorldEventData["NoteWritten"]): Decision<WorldEvent> {
    if (!this.project) return NO_WORLD;
    if (note.requestId && this.#requests.has(note.requestId)) return accept();
    const title = oneLine(note.title);
    if (!isTitle(title)) return BAD_TITLE;
    if (byteLength(note.content) > LIMITS.noteBytes) {
      return reject("BAD_INPUT", `A note holds at most ${LIMITS.noteBytes / 1024} KiB. Shorten it or split it.`);
    }
    if ((this.noteTitled(title) ?? note.id) !== note.id) {
      return reject("CONFLICT", `There is already a note titled "${title}". Edit it, or choose another title.`);
    }
    if (!this.#titles.has(note.id) && this.#titles.size >= LIMITS.worldNotes) {
      return reject("BAD_INPUT", `A World holds at most ${LIMITS.worldNotes} notes. Update or delete one.`);
    }
    return accept({ type: "NoteWritten", data: { ...note, title } });
  }

  updateNote(note: WorldEventData["NoteWritten"]): Decision<WorldEvent> {
    return this.#titles.has(note.id) ? this.writeNote(note) : NO_NOTE;
  }

  deleteNote(id: string): Decision<WorldEvent> {
    return this.#titles.has(id) ? accept({ type: "NoteDeleted", data: { id } }) : NO_NOTE;
  }
}

export const setPreferences = (text: string): Decision<WorldEvent> =>
  byteLength(text) > LIMITS.preferencesBytes
    ? reject("BAD_INPUT", `Preferences hold at most ${LIMITS.preferencesBytes / 1024} KiB.`)
    : accept({ type: "PreferencesSet", data: { text } });
