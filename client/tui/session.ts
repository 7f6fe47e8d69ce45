import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { checkoutRoot, type RecordedEvent } from "../../domain/conversation/events.ts";
import { NO_CONVERSATION } from "../../domain/conversation/state.ts";
import { hasCode, messageOf } from "../../domain/errors.ts";
import { deliver, type Outgoing, type WorkspaceRef } from "../api/composing.ts";
import type { HabitatConnection } from "../api/connection.ts";
import { type ConversationSnapshot, LiveConversation } from "../api/live-conversation.ts";
import * as api from "../api/operations.ts";
import { mayChangeProject, PROJECT_COMMANDS, SYNC_PROJECT } from "../api/project.ts";
import * as slash from "../api/slash-commands.ts";
import { latestIn } from "../cli/open-conversation.ts";
import { helpText } from "./help.ts";

/** A conversation that exists, or the place and settings of one that its first message will create. */
export interface Start {
  id?: string;
  place?: WorkspaceRef;
  /** In a new worktree of `place`. */
  worktree?: boolean;
  choices: slash.Choices;
}

export type Leaving = { type: "quit" | "new" } | { type: "open"; conversationId: string };

interface Host {
  changed(): void;
  /** Into the scrollback. */
  print(text: string): void;
  ask?: slash.CommandContext["ask"];
  pick(search: string): void;
  leave(leaving: Leaving): void;
}

/** One conversation as the terminal holds it, and what can be done to it. */
export class Session {
  live: LiveConversation | undefined;
  outbox: Outgoing[] = [];
  outposts = new Map<string, api.OutpostSummary>();
  models: { name: string; isDefault: boolean }[] = [];
  problem: string | undefined;
  /** An answer from before the latest change of mode is no plan. */
  modeSetAt = 0;
  #choices: slash.Choices;
  #project = slash.SLASH_COMMANDS;
  #opening: Promise<LiveConversation> | undefined;
  #sending: Promise<unknown> = Promise.resolve();
  #sent = false;
  readonly #closing = new AbortController();

  constructor(
    readonly habitat: HabitatConnection,
    readonly start: Start,
    private readonly host: Host,
  ) {
    this.#choices = start.choices;
  }

  begin(): void {
    const { habitat, start } = this;
    const { signal } = this.#closing;
    const refresh = () => (habitat.status.state === "online" ? this.attempt(this.#refresh()) : this.host.changed());
    signal.addEventListener("abort", habitat.onStatus(refresh));
    const seen = ({ outpostChanged }: { outpostChanged: api.OutpostSummary }) => {
      this.outposts.set(outpostChanged.instanceId, outpostChanged);
      this.host.changed();
    };
    this.attempt(habitat.follow(api.OUTPOST_CHANGED, () => ({}), seen, signal));
    if (start.id) this.#opening = this.#follow(start.id);
    // At once, so that its branch shows, or why there can be none.
    else if (start.worktree) void this.open();
    if (this.#opening) this.attempt(this.#opening);
    refresh();
  }

  get snapshot(): ConversationSnapshot {
    if (this.live?.snapshot.loaded) return this.live.snapshot;
    return { loaded: false, state: { ...NO_CONVERSATION, ...this.#choices }, items: [], hasMoreBefore: false };
  }

  get place(): WorkspaceRef | undefined {
    const { outpostInstanceId, workspace } = this.snapshot.state;
    if (!outpostInstanceId || !workspace) return this.start.place;
    // A deleted conversation forgets its place, where the next one is to start.
    this.start.place = { outpostInstanceId, workspaceRoot: checkoutRoot(workspace) };
    this.start.worktree = workspace.worktree && true;
    return { outpostInstanceId, workspaceRoot: workspace.root };
  }

  /** Where the next conversation starts: after one in a worktree, in a new worktree of the same checkout. */
  get nextPlace(): Pick<Start, "place" | "worktree"> {
    return { place: this.place && this.start.place, worktree: this.start.worktree };
  }

  get commands(): slash.SlashCommand[] {
    const own = (name: string, english: string, run: (argument: string) => void, hint?: string) => ({
      name,
      hint,
      description: [english, english] as const,
      run: async (argument: string) => {
        run(argument);
        return { type: "done" } as const;
      },
    });
    const commands = [
      own("new", "Start a new conversation here", () => this.host.leave({ type: "new" })),
      own("resume", "Open another conversation", this.host.pick, "[words]"),
      own("quit", "Leave; a running turn goes on", () => this.host.leave({ type: "quit" })),
    ];
    return [...this.#project.filter(({ name }) => !commands.some((command) => command.name === name)), ...commands];
  }

  get context(): slash.CommandContext {
    return {
      habitat: this.habitat,
      conversation: this.live && { id: this.live.id, state: this.snapshot.state },
      models: this.models.map(({ name }) => name),
      configure: (change) => this.configure(change),
      ask: this.host.ask,
      t: (english) => english,
    };
  }

  /** Lets `work` run on, and shows its failure. */
  attempt(work: Promise<unknown>): void {
    work
      .catch((error) => {
        this.problem = messageOf(error);
      })
      .finally(this.host.changed);
  }

  /** Creates the conversation if there is none yet. */
  open(): Promise<LiveConversation> {
    this.#opening ??= this.habitat
      .request(api.CREATE_CONVERSATION, {
        input: { ...this.start.place, worktree: this.start.worktree, ...api.toInput(this.#choices) },
      })
      .then(({ createConversation }) => this.#follow(createConversation.id))
      .catch((error) => {
        this.#opening = undefined;
        throw error;
      });
    return this.#opening;
  }

  /** Only a conversation can read its project, so this creates one, which `close` removes if it stays empty. */
  async readProject(): Promise<void> {
    const { id: conversationId } = await this.open();
    await this.habitat.request(SYNC_PROJECT, { conversationId });
    await this.#loadCommands();
  }

  async configure(change: Partial<slash.Choices>): Promise<void> {
    this.#choices = { ...this.#choices, ...change };
    const live = await this.#opening;
    if (live) await this.habitat.request(api.CONFIGURE, { conversationId: live.id, ...api.toInput(change) });
  }

  /** Messages go in order, and wait for a Habitat that is away. */
  async send(text: string, queue = false): Promise<void> {
    const message = { text, queue, images: [], requestId: randomUUID() };
    this.outbox.push(message);
    this.host.changed();
    const sent = this.#sending.then(async () => {
      await deliver(this.habitat, (await this.open()).id, message);
      this.#sent = true;
    });
    this.#sending = sent.catch(() => {});
    await sent.finally(() => this.outbox.splice(this.outbox.indexOf(message), 1));
  }

  /** A message or a slash command. */
  async submit(text: string, queue: boolean): Promise<void> {
    const parsed = slash.parseCommand(text, this.commands);
    if (parsed && (!parsed.command || ["join", "mcp"].includes(parsed.name))) await this.open();
    const outcome = await slash.runInput(text, this.commands, this.context);
    if (outcome.type === "send") await this.send(outcome.text, queue);
    else if (outcome.type === "help") this.host.print(helpText(this.commands));
    else if (outcome.type === "notice") this.host.print(outcome.text);
    else if (outcome.type === "open") this.host.leave(outcome);
    else if (outcome.type === "save") this.host.print(`Saved ${await saveNew(outcome.name, outcome.text)}`);
  }

  async stop(): Promise<void> {
    await this.#sending;
    const turnId = this.snapshot.state.turn?.id;
    const conversationId = this.live?.id;
    if (conversationId)
      await this.habitat.persist((socket) => socket.request(api.CANCEL_TURN, { conversationId, turnId }));
  }

  /** Gives the id of the conversation, if one is left to come back to. */
  async close(): Promise<string | undefined> {
    const online = this.habitat.status.state === "online";
    if (online) await Promise.allSettled([this.#sending, this.#opening]);
    this.#closing.abort();
    const { state, items } = this.snapshot;
    if (!this.live || state.deleted) return undefined;
    if (this.start.id || this.#sent || items.some(({ role }) => role === "user")) return this.live.id;
    if (online) await this.habitat.request(api.DELETE, { conversationId: this.live.id });
    return undefined;
  }

  async #refresh(): Promise<void> {
    const [{ outposts }, { models }] = await Promise.all([
      this.habitat.request(api.OUTPOSTS, {}),
      this.habitat.request(api.MODELS, {}),
    ]);
    this.outposts = new Map(outposts.map((outpost) => [outpost.instanceId, outpost]));
    this.models = models;
    this.host.changed();
    await this.#loadCommands();
  }

  /** Until there is a conversation, the latest one in the same place knows the project's commands. */
  async #loadCommands(): Promise<void> {
    const { place, habitat } = this;
    const conversationId = this.live?.id ?? (place && (await latestIn(habitat, place))?.id);
    if (!conversationId) return;
    const { projectCommands } = await habitat.request(PROJECT_COMMANDS, { conversationId });
    this.#project = slash.withProjectCommands(projectCommands);
  }

  #follow(id: string): Promise<LiveConversation> {
    const live = new LiveConversation(this.habitat, id);
    this.live = live;
    void live.follow(this.#closing.signal);
    return new Promise((loaded, failed) =>
      live.subscribe((events) => {
        const { error } = live.snapshot;
        if (error) {
          this.problem = messageOf(error);
          failed(error);
        } else loaded(live);
        for (const event of events) this.#notice(event);
        this.host.changed();
      }),
    );
  }

  #notice(event: RecordedEvent): void {
    if (mayChangeProject(event)) this.attempt(this.#loadCommands());
    if (event.type === "SettingsChanged" && event.data.mode) this.modeSetAt = event.pos;
    if (event.type === "TurnStarted") this.live?.trim();
    if (event.type === "ConversationDeleted") {
      this.host.print("This conversation was deleted. Your next message starts a new one.");
      this.host.leave({ type: "new" });
    }
  }
}

/** Never over a file that is there. */
async function saveNew(name: string, text: string, copy = 1): Promise<string> {
  const path = resolve(copy === 1 ? name : name.replace(/(?=\.\w+$)/, `-${copy}`));
  try {
    await writeFile(path, text, { flag: "wx" });
    return path;
  } catch (error) {
    if (hasCode(error, "EEXIST")) return saveNew(name, text, copy + 1);
    throw error;
  }
}
