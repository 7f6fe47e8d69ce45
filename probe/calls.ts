import { LinkError, type Socket } from "../client/api/socket.ts";
import { hasCode, messageOf } from "../domain/errors.ts";
import { type CallRef, OUTPOST_OPERATIONS, type ToolCall } from "../domain/outpost/protocol.ts";
import { failure, type ToolResult } from "../domain/tools/result.ts";
import { isReadOnly, type Outpost } from "../outpost/outpost.ts";
import type { Journal } from "./journal.ts";
import { LiveOutput } from "./live-output.ts";

export type Link = Pick<Socket, "request">;

/** A call that is running, or whose result the Habitat does not have yet. */
interface OpenCall {
  key: string;
  ref: CallRef;
  output: LiveOutput;
  abort?: AbortController;
  result?: ToolResult;
  /** The link on which a publication is in flight. */
  sendingOn?: Link;
  /** Set while a piece is in flight: stops the wait for its acknowledgement, if no more output will follow it. */
  hurry?(): void;
}

const RETRY_MS = 1000;

const interrupted = (output: string): ToolResult => ({ ok: false, interrupted: true, output });
const INTERRUPTED = interrupted(
  "Interrupted: the outpost restarted during this call, so its outcome is unknown. Check before you repeat it.",
);
const ALREADY_RAN = interrupted("This call has already run, and was not run again. Check its effect.");

const keyOf = ({ conversationId, callId }: CallRef): string => JSON.stringify([conversationId, callId]);

/** Runs each delivered call at most once, and publishes its output and result until the Habitat has them. */
export class Calls {
  readonly #open = new Map<string, OpenCall>();
  /** Every call with side effects that this process has started. */
  readonly #started = new Set<string>();
  /** Calls that stopped to ask, with what had been approved by then. */
  readonly #asking = new Map<string, { approved: string[]; result: ToolResult }>();
  readonly #work = new Set<Promise<void>>();
  #link: Link | undefined;
  #stopping = false;

  constructor(
    private readonly outpost: Pick<Outpost, "run">,
    private readonly journal: Journal,
  ) {
    for (const entry of journal.inherited.values()) {
      if (entry.kind !== "call") continue;
      const open = this.#add(entry);
      open.result = entry.result ?? INTERRUPTED;
      if (!open.result.needsApproval) this.#started.add(open.key);
    }
  }

  running(): CallRef[] {
    return [...this.#open.values()].filter(({ result }) => !result).map(({ ref }) => ref);
  }

  /** `undefined` while the probe is not attached. */
  setLink(link: Link | undefined): void {
    this.#link = link;
    for (const open of this.#open.values()) this.#publish(open);
  }

  deliver(call: ToolCall): void {
    const key = keyOf(call);
    const open = this.#open.get(key);
    if (this.#stopping || (open && !open.result?.needsApproval)) return;
    const asked = this.#asking.get(key);
    if (asked && call.approved.every((subject) => asked.approved.includes(subject))) {
      if (!open) this.#finish(this.#add(call), asked.result);
    } else if (this.#started.has(key)) this.#finish(this.#add(call), ALREADY_RAN);
    else if (call.recoverOnly) this.#finish(this.#add(call), INTERRUPTED);
    else this.#track(this.#run(call));
  }

  cancel(ref: CallRef): void {
    this.#open.get(keyOf(ref))?.abort?.abort();
  }

  /** Aborts every call. Resolves when their results are journalled and, if there is a link, published. */
  async stop(): Promise<void> {
    this.#stopping = true;
    for (const { abort } of this.#open.values()) abort?.abort();
    while (this.#work.size > 0) await Promise.all(this.#work);
  }

  #track(work: Promise<void>): void {
    this.#work.add(work);
    void work.finally(() => this.#work.delete(work));
  }

  #add({ conversationId, callId }: CallRef): OpenCall {
    const ref = { conversationId, callId };
    const open: OpenCall = { key: keyOf(ref), ref, output: new LiveOutput(() => this.#publish(open)) };
    this.#open.set(open.key, open);
    return open;
  }

  async #run(call: ToolCall): Promise<void> {
    const open = this.#add(call);
    const { key, ref, output } = open;
    const hasEffects = !isReadOnly(call);
    this.#asking.delete(key);
    if (hasEffects) {
      this.#started.add(key);
      try {
        this.journal.set(key, { kind: "call", ...ref });
      } catch (error) {
        return this.#finish(open, failure(`Not run: the outpost cannot write its journal (${messageOf(error)}).`));
      }
    }
    open.abort = new AbortController();
    let result = await this.outpost.run(call, { signal: open.abort.signal, onOutput: (text) => output.push(text) });
    if (result.needsApproval) {
      this.#started.delete(key);
      this.#asking.set(key, { approved: call.approved, result });
    } else if (this.#stopping && !result.ok) {
      result = { ...result, interrupted: true, output: `${result.output}\n[The outpost was shut down.]` };
    }
    if (hasEffects) this.journal.trySet(key, { kind: "call", ...ref, result });
    this.#finish(open, result);
  }

  #finish(open: OpenCall, result: ToolResult): void {
    open.result = result;
    open.output.end(result.output);
    open.hurry?.();
    this.#publish(open);
  }

  #publish(open: OpenCall): void {
    const link = this.#link;
    if (!link || open.sendingOn === link) return;
    open.sendingOn = link;
    this.#track(this.#send(open, link));
  }

  /** One piece at a time, so that the Habitat sees output in order, and then the result. */
  async #send(open: OpenCall, link: Link): Promise<void> {
    const { key, ref, output } = open;
    while (this.#link === link && this.#open.get(key) === open) {
      const piece = output.next();
      const { result } = open;
      try {
        if (piece) {
          // A short command's result then shares a commit with its output, and on a slow link a round trip.
          await new Promise((sent, failed) => {
            link.request(OUTPOST_OPERATIONS.publishToolOutput, { ...ref, ...piece }).then(sent, failed);
            open.hurry = () => open.result && output.endsWith(piece) && sent(undefined);
            open.hurry();
          });
          if (this.#link === link) output.acknowledge(piece);
        } else if (result) {
          await link.request(OUTPOST_OPERATIONS.publishToolResult, { ...ref, result });
          this.#close(open);
        } else break;
      } catch (error) {
        if (error instanceof LinkError) break;
        if (piece) output.abandon();
        else if (!this.#refused(open, error)) break;
      }
    }
    if (open.sendingOn === link) open.sendingOn = undefined;
  }

  /** Whether to go on at once. */
  #refused(open: OpenCall, error: unknown): boolean {
    console.error(`The Habitat refused the result of ${open.ref.callId}: ${messageOf(error)}`);
    if (hasCode(error, "NOT_FOUND")) this.#close(open);
    else if (hasCode(error, "BAD_INPUT") && !open.result?.interrupted) {
      open.result = interrupted(`The call ran, but its result could not be stored: ${messageOf(error)}`);
    } else {
      setTimeout(() => this.#publish(open), RETRY_MS).unref();
      return false;
    }
    return true;
  }

  #close(open: OpenCall): void {
    // An approved second run may already have taken the place of the one that asked.
    if (this.#open.get(open.key) !== open) return;
    this.#open.delete(open.key);
    this.journal.trySet(open.key, null);
  }
}
