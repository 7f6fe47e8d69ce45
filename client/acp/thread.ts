import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { ContentBlock, SessionUpdate, StopReason } from "@agentclientprotocol/sdk";
import type { ConversationEventData, RecordedEvent } from "../../domain/conversation/events.ts";
import { NO_CONVERSATION } from "../../domain/conversation/state.ts";
import { AnimaError } from "../../domain/errors.ts";
import type { FinishReason } from "../../domain/model/types.ts";
import type { UserItem } from "../../domain/transcript/items.ts";
import { deliver } from "../api/composing.ts";
import type { HabitatConnection } from "../api/connection.ts";
import type { LiveConversation } from "../api/live-conversation.ts";
import { CONVERSATION } from "../api/operations.ts";
import { type CommandOutcome, runInput } from "../api/slash-commands.ts";
import { BLOB } from "../api/thread-operations.ts";
import { Session, type Start } from "../tui/session.ts";
import { Asking, type Editor } from "./asking.ts";
import { notStarted } from "./editor-servers.ts";
import { aside, chunk, Mirror } from "./mirror.ts";
import { readPrompt } from "./prompt-content.ts";
import { configOptionsOf, modesOf } from "./settings.ts";
import { fenced } from "./tool-calls.ts";

/** An editor has its own controls for these. */
const TERMINAL_ONLY = ["new", "resume", "quit"];
const STOP_REASONS: Partial<Record<FinishReason, StopReason>> = { length: "max_tokens", filtered: "refusal" };

/** A prompt of the editor's, and what the log has said of the turn that took it. */
interface Prompt {
  requestId: string;
  /** A command has no message in the log, so the turn that it starts is the first one after it. */
  isCommand: boolean;
  cancelled?: true;
  began?: true;
  finish?: FinishReason;
  ended?: ConversationEventData["TurnEnded"];
}

/** One conversation as an editor holds it. */
export class Thread {
  id = "";
  readonly #session: Session;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  readonly #announced = new Map<string, string>();
  readonly #ownMessages = new Set<string>();
  #asking: Asking | undefined;
  #prompt: Prompt | undefined;
  #sent: Promise<unknown> = Promise.resolve();
  #known = false;
  #closed = false;

  constructor(
    private readonly editor: Editor,
    private readonly habitat: HabitatConnection,
    start: Start,
    private readonly cwd: string,
  ) {
    const changed = () => this.#changed();
    this.#session = new Session(habitat, start, { changed, print() {}, pick() {}, leave: changed });
  }

  get #root(): string {
    return this.#session.place?.workspaceRoot ?? this.cwd;
  }

  get #commands() {
    return this.#session.commands.filter(({ name }) => !TERMINAL_ONLY.includes(name));
  }

  get settings() {
    const { snapshot, context } = this.#session;
    return { modes: modesOf(snapshot.state), configOptions: configOptionsOf(snapshot.state, context.models) };
  }

  /** Creates or loads the conversation, and sends the editor its whole history. */
  async open(): Promise<void> {
    const { editor, habitat } = this;
    this.#session.begin();
    const live = await this.#session.open();
    this.id = live.id;
    while (live.snapshot.hasMoreBefore) await live.loadOlder();
    const [root, send] = [this.#root, (update: SessionUpdate) => this.#send(update)];
    const flushed = () => this.#sent;
    this.#asking = new Asking({
      editor,
      habitat,
      sessionId: this.id,
      root,
      send,
      flushed,
      changed: () => this.#changed(),
    });
    this.#follow(live, new Mirror(root, { send, user: (item) => this.#showMessage(item) }));
    await this.#sent;
  }

  /** For when the editor has been given the session's id. */
  begin(editorServers: readonly string[]): void {
    this.#known = true;
    this.#changed();
    const reading = this.#session.readProject();
    this.#session.attempt(reading);
    void notStarted(editorServers, this.habitat, this.id, reading).then((text) => text && this.#send(aside(text)));
  }

  async set(option: string, value: string): Promise<void> {
    if (!this.settings.configOptions.some(({ id }) => id === option)) {
      throw new AnimaError("BAD_INPUT", `There is no option ${option}.`);
    }
    await runInput(`/${option} ${value}`, this.#commands, this.#session.context);
    await this.#catchUp();
  }

  async prompt(blocks: readonly ContentBlock[]): Promise<StopReason> {
    if (this.#prompt) throw new AnimaError("CONFLICT", "A prompt is running. Cancel it, or wait for it.");
    const prompt: Prompt = { requestId: randomUUID(), isCommand: true };
    this.#prompt = prompt;
    const gaveUp = () => prompt.cancelled && this.habitat.status.state !== "online";
    try {
      await Promise.race([this.#run(prompt, blocks), this.#until(() => this.#prompt !== prompt || gaveUp())]);
    } catch (error) {
      if (!prompt.cancelled) throw error;
    } finally {
      this.#prompt = undefined;
      this.#changes.emit("change");
      await this.#sent;
    }
    const { cancelled, ended, finish } = prompt;
    if (cancelled || ended?.outcome === "cancelled") return "cancelled";
    if (ended?.outcome === "failed") throw new AnimaError("MODEL_ERROR", ended.error ?? "The turn failed.");
    return (finish && STOP_REASONS[finish]) ?? "end_turn";
  }

  /** A message that is still on its way is stopped once its turn has begun. */
  cancel(): void {
    const prompt = this.#prompt;
    if (prompt) prompt.cancelled = true;
    if (!prompt || prompt.began) this.#session.attempt(this.#session.stop());
    this.#changed();
  }

  /** A running turn goes on. A conversation made here that has no message is removed. */
  async close({ keep = false } = {}): Promise<void> {
    this.#closed = true;
    this.#asking?.sync(NO_CONVERSATION);
    this.#changes.emit("change");
    // The log may not have shown the message yet, and naming the conversation keeps it.
    if (keep || this.#ownMessages.size > 0) this.#session.start.id = this.id;
    await this.#session.close();
  }

  async #run(prompt: Prompt, blocks: readonly ContentBlock[]): Promise<void> {
    const { typed, attached, images } = readPrompt(blocks, this.#root);
    const outcome = await runInput(typed, this.#commands, this.#session.context);
    if (outcome.type === "send") {
      const { requestId } = prompt;
      if (prompt.cancelled) return;
      Object.assign(prompt, { isCommand: false, began: undefined, ended: undefined });
      this.#ownMessages.add(requestId);
      await deliver(this.habitat, this.id, { text: outcome.text + attached, images, requestId, queue: false });
      await this.#until(() => prompt.began || this.#prompt !== prompt);
      this.#asking?.sync(this.#session.snapshot.state);
    } else {
      const report = await this.#finishCommand(outcome);
      if (report) this.#send(aside(report));
      await this.#catchUp();
    }
    if (prompt.cancelled && !prompt.ended) await this.#session.stop();
    if (!prompt.began) return;
    await this.#until(
      () => prompt.ended || this.#prompt !== prompt || (this.#asking?.awaitsMessage && !prompt.cancelled),
    );
  }

  async #finishCommand(outcome: CommandOutcome): Promise<string | undefined> {
    if (outcome.type === "notice") return fenced(outcome.text);
    if (outcome.type === "open") return `Forked as ${outcome.conversationId}. Open it from the list of sessions.`;
    if (outcome.type === "help") {
      return this.#commands.map(({ name, description }) => `- \`/${name}\`: ${description[0]}`).join("\n");
    }
    if (outcome.type !== "save") return undefined;
    const path = join(this.cwd, outcome.name.replace(/(?=\.\w+$)/, `-${this.#session.snapshot.state.headPos}`));
    await writeFile(path, outcome.text, { flag: "wx" });
    return `Saved ${path}`;
  }

  #follow(live: LiveConversation, mirror: Mirror): void {
    mirror.replay(live.snapshot.items);
    live.subscribe((events) => {
      for (const event of events) {
        mirror.apply(event);
        if (this.#prompt) track(this.#prompt, event);
      }
      this.#changed();
    });
  }

  #showMessage({ requestId, text, images = [], pos }: UserItem): void {
    if (this.#ownMessages.has(requestId)) return;
    const message = chunk("user_message_chunk", text, pos);
    this.#send(message);
    for (const { blob: hash, mediaType: mimeType } of images) {
      const fetched = this.habitat.persist((socket) =>
        socket.request<{ blob: string | null }>(BLOB, { conversationId: this.id, hash }),
      );
      const missing = chunk("user_message_chunk", " [image]", pos);
      const image = (data?: string | null) =>
        data ? ({ ...message, content: { type: "image", mimeType, data } } as SessionUpdate) : missing;
      this.#send(fetched.then((found) => image(found?.blob)).catch(() => missing));
    }
  }

  #changed(): void {
    // Deferred, so that the events behind a change are sent before anything that follows from them.
    queueMicrotask(() => {
      if (this.#known && !this.#closed) this.#announceState();
      this.#changes.emit("change");
    });
  }

  #announceState(): void {
    const { state } = this.#session.snapshot;
    const availableCommands = this.#commands.map(({ name, description, hint }) => ({
      name,
      description: description[0],
      input: hint ? { hint } : null,
    }));
    this.#announce({ sessionUpdate: "available_commands_update", availableCommands });
    this.#announce({ sessionUpdate: "current_mode_update", currentModeId: state.mode });
    this.#announce({ sessionUpdate: "config_option_update", configOptions: this.settings.configOptions });
    if (state.title) this.#announce({ sessionUpdate: "session_info_update", title: state.title });
    if (state.todos.length > 0 || this.#announced.has("plan")) {
      this.#announce({ sessionUpdate: "plan", entries: state.todos.map((todo) => ({ ...todo, priority: "medium" })) });
    }
    if (this.#session.problem) this.#send(aside(this.#session.problem));
    this.#session.problem = undefined;
    this.#asking?.sync(state);
  }

  #announce(update: SessionUpdate): void {
    const text = JSON.stringify(update);
    if (this.#announced.get(update.sessionUpdate) === text) return;
    this.#announced.set(update.sessionUpdate, text);
    this.#send(update);
  }

  #send(update: SessionUpdate | Promise<SessionUpdate>): void {
    this.#sent = this.#sent
      .then(async () => this.editor.context.notify("session/update", { sessionId: this.id, update: await update }))
      // It fails only once the editor has gone.
      .catch(() => {});
  }

  async #catchUp(): Promise<void> {
    const { conversation } = await this.habitat.request(CONVERSATION, { id: this.id });
    await this.#until(() => this.#session.snapshot.state.headPos >= (conversation?.headPos ?? 0));
  }

  async #until(reached: () => unknown): Promise<void> {
    do {
      if (reached()) return;
      const { error, state } = this.#session.snapshot;
      if (error) throw error;
      if (state.deleted) throw new AnimaError("NOT_FOUND", "This conversation was deleted.");
      if (!this.#closed) await once(this.#changes, "change");
    } while (!this.#closed);
    if (this.#prompt) this.#prompt.cancelled = true;
    throw new AnimaError("CONFLICT", "The session was closed.");
  }
}

function track(prompt: Prompt, event: RecordedEvent): void {
  if (prompt.ended) return;
  if (event.type === "MessageSent" && event.data.requestId === prompt.requestId) prompt.began = true;
  if (event.type === "TurnStarted" && prompt.isCommand) prompt.began = true;
  if (!prompt.began) return;
  if (event.type === "ModelResponded") prompt.finish = event.data.finish;
  if (event.type === "TurnEnded") prompt.ended = event.data;
}
