import type { Mode, Settings } from "../../domain/conversation/events.ts";
import type { ConversationState } from "../../domain/conversation/state.ts";
import { AnimaError } from "../../domain/errors.ts";
import { EFFORTS } from "../../domain/model/types.ts";
import { COMPACT, EXPORT, RETRY_TURN, SET_CAP } from "./composing.ts";
import type { HabitatConnection } from "./connection.ts";
import { FORK, REDO_TURN, RENAME, UNDO_TURN } from "./operations.ts";
import { PROJECT_COMMANDS, type ProjectCommand, SYNC_PROJECT } from "./project.ts";
import { join, mcp } from "./project-slash-commands.ts";

export type Choices = Pick<Settings, "mode" | "model" | "effort">;

export interface CommandContext {
  habitat: HabitatConnection;
  /** Absent until the first message has created it. */
  conversation?: { id: string; state: ConversationState };
  models: readonly string[];
  /** Changes the conversation, or what a new one will start with. */
  configure(change: Partial<Choices>): Promise<unknown>;
  t(english: string, chinese: string): string;
  /** Given by a client that has a dialog for `/worktree`. */
  showWorktree?(): void;
  /** Given by a client that can ask for a value and keep it out of its history. `null` cancels. */
  ask?(text: string, secret: boolean): Promise<string | null>;
}

/** What the client is left to do. */
export type CommandOutcome =
  | { type: "done" | "help" }
  | { type: "notice"; text: string }
  | { type: "send"; text: string }
  | { type: "open"; conversationId: string }
  | { type: "save"; name: string; text: string };

export interface SlashCommand {
  name: string;
  /** `<required>` or `[optional]`. Without a hint, the command takes no argument. */
  hint?: string;
  description: readonly [english: string, chinese: string];
  completions?(context: CommandContext): readonly string[];
  run(argument: string, context: CommandContext): Promise<CommandOutcome>;
}

const DONE = { type: "done" } as const;
const MODES: readonly Mode[] = ["ask", "plan", "auto"];
const EFFORT_CHOICES = [...EFFORTS, "default"] as const;
const FORMATS = ["markdown", "jsonl"] as const;

const refuse = (text: string) => new AnimaError("BAD_INPUT", text);

function oneOf<T extends string>(choices: readonly T[], argument: string, { t }: CommandContext): T {
  const chosen = choices.find((choice) => choice === argument.toLowerCase());
  if (!chosen) throw refuse(t(`Choose one of: ${choices.join(", ")}.`, `请从中选择：${choices.join("、")}。`));
  return chosen;
}

export type Open = CommandContext & { conversationId: string; state: ConversationState };

const inConversation =
  (run: (argument: string, open: Open) => Promise<CommandOutcome>): SlashCommand["run"] =>
  async (argument, context) => {
    const { conversation, t } = context;
    if (!conversation)
      throw refuse(t("That needs a conversation. Send a message first.", "请先发送一条消息，开始对话。"));
    return run(argument, { ...context, conversationId: conversation.id, state: conversation.state });
  };

const done = () => DONE;

export const SLASH_COMMANDS: readonly SlashCommand[] = [
  { name: "help", description: ["Show commands and keys", "显示命令和快捷键"], run: async () => ({ type: "help" }) },
  {
    name: "compact",
    hint: "[focus]",
    description: ["Summarise the history to free context", "总结历史以释放上下文"],
    run: inConversation((focus, { habitat, conversationId }) =>
      habitat.request(COMPACT, { conversationId, focus }).then(done),
    ),
  },
  {
    name: "undo",
    description: ["Take back the last turn's file edits", "撤销上一轮的文件修改"],
    run: inConversation((_, { habitat, conversationId }) => habitat.request(UNDO_TURN, { conversationId }).then(done)),
  },
  {
    name: "redo",
    description: ["Put back the edits that were undone", "恢复已撤销的修改"],
    run: inConversation((_, { habitat, conversationId }) => habitat.request(REDO_TURN, { conversationId }).then(done)),
  },
  {
    name: "fork",
    description: ["Go on in a copy of this conversation", "在此对话的副本中继续"],
    run: inConversation(async (_, { habitat, conversationId, state }) => {
      const { forkConversation } = await habitat.request(FORK, { conversationId, pos: state.headPos });
      return { type: "open", conversationId: forkConversation.id };
    }),
  },
  {
    name: "retry",
    description: ["Go on after a failure, or answer the last message again", "失败后继续，或重新回答上一条消息"],
    run: inConversation((_, { habitat, conversationId }) => habitat.request(RETRY_TURN, { conversationId }).then(done)),
  },
  {
    name: "title",
    hint: "<title>",
    description: ["Rename this conversation", "重命名此对话"],
    run: inConversation((title, { habitat, conversationId }) =>
      habitat.request(RENAME, { conversationId, title }).then(done),
    ),
  },
  {
    name: "model",
    hint: "<provider/model>",
    description: ["Choose the model", "选择模型"],
    completions: ({ models }) => [...models, "default"],
    run: (name, { configure }) => configure({ model: name.toLowerCase() === "default" ? null : name }).then(done),
  },
  {
    name: "effort",
    hint: "<level>",
    description: ["Choose how hard the model thinks", "选择思考强度"],
    completions: () => EFFORT_CHOICES,
    async run(argument, context) {
      const effort = oneOf(EFFORT_CHOICES, argument, context);
      return context.configure({ effort: effort === "default" ? null : effort }).then(done);
    },
  },
  {
    name: "mode",
    hint: "<ask|plan|auto>",
    description: ["Choose what the agent may do unasked", "选择 Agent 无需询问即可执行的操作"],
    completions: () => MODES,
    run: async (argument, context) => context.configure({ mode: oneOf(MODES, argument, context) }).then(done),
  },
  {
    name: "cap",
    hint: "<dollars|off>",
    description: ["Limit what this conversation may cost", "限制此对话的花费"],
    run: inConversation(async (argument, { habitat, conversationId, t }) => {
      if (!/^(off|\$?\d*\.?\d+)$/i.test(argument)) {
        throw refuse(t("Give US dollars, such as 2.50, or off.", "请输入美元金额（如 2.50）或 off。"));
      }
      const dollars = /off/i.test(argument) ? null : Number(argument.replace("$", ""));
      return habitat.request(SET_CAP, { conversationId, dollars }).then(done);
    }),
  },
  {
    name: "join",
    description: ["Join the World that this folder names", "加入此文件夹指定的 World"],
    run: inConversation(join),
  },
  {
    name: "mcp",
    hint: "[trust NAME]",
    description: ["List the project's MCP servers, or trust one", "列出项目的 MCP 服务器，或信任其中一个"],
    run: inConversation(mcp),
  },
  {
    name: "worktree",
    hint: "[remove]",
    description: ["Show what only this worktree has, or remove it", "查看此工作树独有的工作，或删除它"],
    run: inConversation(async (argument, open) => (await import("./worktrees.ts")).worktreeCommand(argument, open)),
  },
  {
    name: "export",
    hint: "[markdown|jsonl]",
    description: ["Save this conversation as a file", "将此对话保存为文件"],
    completions: () => FORMATS,
    run: inConversation(async (argument, open) => {
      const { habitat, conversationId } = open;
      const markdown = oneOf(FORMATS, argument || "markdown", open) === "markdown";
      const format = markdown ? "MARKDOWN" : "JSONL";
      const { exportConversation: text } = await habitat.request(EXPORT, { conversationId, format });
      return { type: "save", name: `anima-${conversationId}.${markdown ? "md" : "jsonl"}`, text };
    }),
  },
];

export const isBuiltIn = (name: string): boolean => SLASH_COMMANDS.some((known) => known.name === name.toLowerCase());

/** The built-in commands, which win a clash, and then the project's. The Habitat expands those when they are sent. */
export function withProjectCommands(project: readonly ProjectCommand[]): SlashCommand[] {
  const own = project
    .filter(({ name }) => !isBuiltIn(name))
    .map(
      ({ name, description, argumentHint }): SlashCommand => ({
        name,
        hint: argumentHint || "[…]",
        description: [description, description],
        run: async (argument) => ({ type: "send", text: `/${name} ${argument}`.trim() }),
      }),
    );
  return [...SLASH_COMMANDS, ...own];
}

/** For a command that may have been written since the project was last read. */
async function freshCommands({ habitat, conversation }: CommandContext): Promise<SlashCommand[]> {
  if (!conversation?.state.workspace) return [];
  const conversationId = conversation.id;
  // Without the outpost, the last list is the best there is.
  await habitat.request(SYNC_PROJECT, { conversationId }).catch(() => {});
  return withProjectCommands((await habitat.request(PROJECT_COMMANDS, { conversationId })).projectCommands);
}

/** Paths of one part, which look like commands. */
const ROOT_FOLDERS = /^(bin|boot|data|dev|etc|home|lib|mnt|opt|proc|root|run|sbin|srv|sys|tmp|users|usr|var)$/;

/** Nothing for a message, such as one that starts with a path or a space. */
export function parseCommand(text: string, commands: readonly SlashCommand[]) {
  const [start, typed] = /^\/([^\s/]+)(?:\s+|$)/.exec(text) ?? [];
  if (!start || !typed) return undefined;
  const name = typed.toLowerCase();
  const command = commands.find((known) => known.name.toLowerCase() === name);
  const looksLikeOne = /^[\p{L}\p{N}_:-]+$/u.test(name) && !ROOT_FOLDERS.test(name);
  return command || looksLikeOne ? { name, command, argument: text.slice(start.length).trim() } : undefined;
}

/** Plain text comes back as `send`. It rejects when the command is mistyped or fails, and the draft should then stay. */
export async function runInput(
  text: string,
  commands: readonly SlashCommand[],
  context: CommandContext,
): Promise<CommandOutcome> {
  const parsed = parseCommand(text, commands);
  if (!parsed) return { type: "send", text };
  const { name, argument } = parsed;
  const command = parsed.command ?? parseCommand(text, await freshCommands(context))?.command;
  const { t } = context;
  if (!command) {
    throw refuse(
      t(
        `There is no command /${name}. See /help, or start with a space to send this as a message.`,
        `没有 /${name} 命令。可查看 /help，或以空格开头作为消息发送。`,
      ),
    );
  }
  if (argument ? !command.hint : needsArgument(command)) {
    throw refuse(`${t("Usage: ", "用法：")}/${command.name} ${command.hint ?? ""}`.trim());
  }
  return command.run(argument, context);
}

const needsArgument = ({ hint }: SlashCommand): boolean => hint?.startsWith("<") ?? false;

export interface CommandCompletion {
  label: string;
  hint?: string;
  description?: string;
  /** The whole draft, once this is chosen. */
  text: string;
  /** Whether Enter should run it too. */
  ready: boolean;
}

export function completeCommand(
  text: string,
  commands: readonly SlashCommand[],
  context: CommandContext,
): CommandCompletion[] {
  const exactFirst = (typed: string) => (a: CommandCompletion, b: CommandCompletion) =>
    Number(b.label.toLowerCase() === typed) - Number(a.label.toLowerCase() === typed);
  if (/^\/\S*$/.test(text)) {
    const typed = text.toLowerCase();
    return commands
      .filter(({ name }) => `/${name.toLowerCase()}`.startsWith(typed))
      .map((command) => ({
        label: `/${command.name}`,
        hint: command.hint,
        description: context.t(...command.description),
        text: `/${command.name} `,
        ready: `/${command.name.toLowerCase()}` === typed && !needsArgument(command),
      }))
      .sort(exactFirst(typed));
  }
  const { command, argument = "" } = parseCommand(text, commands) ?? {};
  const typed = argument.toLowerCase();
  return (command?.completions?.(context) ?? [])
    .filter((label) => label.toLowerCase().includes(typed))
    .map((label) => ({ label, text: `/${command?.name} ${label}`, ready: true }))
    .sort(exactFirst(typed));
}
