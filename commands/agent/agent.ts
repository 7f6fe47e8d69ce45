import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Conversation } from "../conversation.ts";
import type { Services, Turns } from "../services.ts";
import { claimTurn } from "./lease.ts";
import { writeTitle } from "./title.ts";
import { runTurn } from "./turn.ts";

const MAX_STORAGE_WAIT_MS = 5000;

/** The process manager: it sees to it that every open turn is being run, once. */
export class Agent implements Turns {
  readonly #running = new Map<string, { again: boolean; done: Promise<void> }>();
  readonly #titling = new Map<string, Promise<void>>();
  readonly #stopping = new AbortController();

  constructor(private readonly services: Services) {
    setMaxListeners(0, this.#stopping.signal);
  }

  wake(id: string): void {
    const running = this.#running.get(id);
    if (running) running.again = true;
    else if (!this.#stopping.signal.aborted) {
      const run = { again: true, done: Promise.resolve() };
      this.#running.set(id, run);
      run.done = this.#run(id, run);
    }
  }

  async #run(id: string, run: { again: boolean }): Promise<void> {
    const { signal } = this.#stopping;
    for (let waitMs = 100; run.again && !signal.aborted;) {
      run.again = false;
      try {
        await this.services.conversations.use(id, async (conversation) => {
          while (!signal.aborted && (await claimTurn(this.services, conversation))) {
            this.#title(conversation);
            await runTurn(this.services, conversation, signal);
          }
        });
      } catch (error) {
        // Nothing can be recorded, not even the failure. The turn stays open, and goes on when storage works again.
        this.services.report(error, `storing conversation ${id}`);
        run.again = true;
        waitMs = Math.min(waitMs * 2, MAX_STORAGE_WAIT_MS);
        await sleep(waitMs, undefined, { signal }).catch(() => {});
      }
    }
    this.#running.delete(id);
  }

  #title(conversation: Conversation): void {
    const { id } = conversation;
    if (conversation.state.title !== null || this.#titling.has(id)) return;
    const { signal } = this.#stopping;
    // The turn's own request goes first: a local server may answer one at a time.
    const written = conversation
      .until(() => conversation.state.turn?.requesting ?? true, signal)
      .then(() => conversation.durable())
      .then(() => sleep(10))
      .then(() => writeTitle(this.services, conversation, signal))
      .catch((error) => this.services.report(error, "writing a title"))
      .finally(() => this.#titling.delete(id));
    this.#titling.set(id, written);
  }

  /** Open turns stay open in the log, and are resumed by the next start. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all([...[...this.#running.values()].map(({ done }) => done), ...this.#titling.values()]);
  }
}
