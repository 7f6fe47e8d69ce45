import { messageOf } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { GroupWatcher } from "../terminal/groups.ts";
import { ToolError } from "../tool.ts";
import { Connection } from "./connection.ts";
import { type Installed, languageOf } from "./definitions.ts";
import { changesBetween, type Place, type Snapshot, snapshot } from "./disk.ts";
import { OPEN_DOCUMENTS, Session } from "./session.ts";
import type { Source } from "./source.ts";

const FAILURES = 3;
const JOB_MS = LIMITS.languageRequestSeconds * 1000;
/** Leaves a job time to say that the server is still loading, and the server time to go on. */
const LOADING_MS = JOB_MS / 2;

export interface Edited {
  /** The text from before the edits that have not been reported on; `null` for a new file. */
  unchecked: Map<string, Source | null>;
  /** The files edited last, which a later edit may break. */
  recent: string[];
}

/** One server in one workspace, through its restarts. It does one job at a time, so that each sees one state. */
export class Runner {
  /** The conversations in which the user allowed it "once". */
  readonly approvedIn = new Set<string | undefined>();
  readonly edited = new Map<string | undefined, Edited>();
  /** Edits do not wait while an earlier check is past its time. */
  overdue = 0;
  jobs = 0;
  #session: Session | undefined;
  #snapshot: Snapshot;
  #queue: Promise<unknown> = Promise.resolve();
  #failures = 0;
  #closed = false;

  constructor(
    readonly server: Installed,
    readonly place: Place,
    private readonly watcher?: GroupWatcher,
  ) {}

  get givenUp(): boolean {
    return this.#failures >= FAILURES;
  }

  /** Runs `work` once the server knows the disk as it is. The text of the `held` files is left to `work`. */
  run<T>(work: (session: Session) => Promise<T>, held: ReadonlySet<string> = new Set()): Promise<T> {
    this.jobs++;
    const result = this.#queue.then(() => this.#job(work, held)).finally(() => this.jobs--);
    this.#queue = result.catch(() => {});
    return result;
  }

  async #job<T>(work: (session: Session) => Promise<T>, held: ReadonlySet<string>): Promise<T> {
    const stuck = `It gave no answer in ${LIMITS.languageRequestSeconds} s.`;
    const timer = setTimeout(() => this.#session?.connection.close(stuck), JOB_MS);
    try {
      const result = await work(await this.#ready(held));
      this.#failures = 0;
      return result;
    } catch (error) {
      if (this.#session?.connection.ending) this.#failures++;
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  async #ready(held: ReadonlySet<string>): Promise<Session> {
    const before = this.#snapshot;
    if (before || !this.#session) this.#snapshot = await snapshot(this.place, this.server);
    const changes = changesBetween(before, this.#snapshot);
    // After a checkout or a change to the project's setup, only a new start is sure to be right.
    const upheaval = changes.length > OPEN_DOCUMENTS || changes.some(({ path }) => !languageOf(this.server, path));
    const running = this.#session;
    if (running && !running.connection.ending && !upheaval) {
      await running.catchUp(changes, held);
      return running;
    }
    await running?.connection.close();
    if (this.#closed) throw new ToolError(`The ${this.server.name} language server has been stopped. Try again.`);
    const connection = new Connection(this.server, this.place.root, this.watcher);
    this.#session = new Session(connection);
    await connection.initialize().catch(async (error) => {
      await connection.close(messageOf(error));
      throw error;
    });
    return this.#session;
  }

  /** A server that is still reading the project gives partial answers as if they were whole. */
  async settled({ connection }: Session): Promise<void> {
    if (await connection.settled(LOADING_MS)) return;
    throw new ToolError(`The ${this.server.name} language server is still loading the project. Try again later.`);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#session?.connection.close();
  }
}
