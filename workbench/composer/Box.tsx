import { ArrowUp, ImagePlus, ListEnd, Square } from "lucide-react";
import { type ReactNode, type RefObject, useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import type { Outgoing, WorkspaceRef } from "../../client/api/composing.ts";
import { MODELS } from "../../client/api/operations.ts";
import {
  type Choices,
  type CommandContext,
  type CommandOutcome,
  completeCommand,
  parseCommand,
  runInput,
  SLASH_COMMANDS,
  type SlashCommand,
} from "../../client/api/slash-commands.ts";
import { useApi, useHabitat } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { askToNotify } from "../app/notifications.ts";
import { isPhone } from "../app/overlays.ts";
import { useStore } from "../app/store.ts";
import { Button, IconButton, Problem } from "../ui/controls.tsx";
import { toast } from "../ui/toasts.tsx";
import { reviewingWorktree } from "../worktrees/reviewing.ts";
import { Attachments, useAttach } from "./Attachments.tsx";
import type { Draft } from "./draft.ts";
import { Field } from "./Field.tsx";
import { Help, QUEUE_KEY } from "./Help.tsx";
import { Pickers } from "./Pickers.tsx";

export type Message = Omit<Outgoing, "requestId">;

interface BoxProps {
  field: RefObject<HTMLTextAreaElement | null>;
  draft: Draft;
  workspace: Partial<WorkspaceRef>;
  choices: Choices;
  configure: CommandContext["configure"];
  commands?: readonly SlashCommand[];
  conversation?(): CommandContext["conversation"];
  /** Once it resolves, the message is in other hands and leaves the box. */
  send(message: Message): Promise<void> | void;
  /** Given while a turn runs. */
  stop?(): void;
  above?: ReactNode;
  below?: ReactNode;
}

function saveFile(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(URL.revokeObjectURL, 60_000, href);
}

/** The part of the composer that is the same before a conversation exists and inside one. */
export function Box({
  field,
  draft,
  workspace,
  choices,
  configure,
  conversation,
  commands = SLASH_COMMANDS,
  send,
  stop,
  above,
  below,
}: BoxProps) {
  const habitat = useHabitat();
  const [, navigate] = useLocation();
  const known = useApi(MODELS, {}).data?.models;
  const models = known?.map(({ name }) => name) ?? [];
  const defaultModel = known?.find(({ isDefault }) => isDefault)?.name;
  const [text, images, problem] = [useStore(draft.text), useStore(draft.images), useStore(draft.problem)];
  const { attach, preparing } = useAttach(draft);
  const [helping, setHelping] = useState(false);
  const [busy, setBusy] = useState(false);
  const picker = useRef<HTMLInputElement>(null);
  const context = (): CommandContext => ({
    habitat,
    conversation: conversation?.(),
    models,
    configure,
    t,
    showWorktree: () => reviewingWorktree.set(true),
  });
  const written = Boolean(text.trim()) || images.length > 0;

  async function submit(queue = false): Promise<void> {
    const [typed, attached] = [draft.text.get(), draft.images.get()];
    if (busy || preparing || (!typed.trim() && attached.length === 0)) return;
    setBusy(true);
    draft.problem.set(undefined);
    try {
      // A project's commands are known only once it has a conversation, so `send` is left to look this one up.
      const parsed = !conversation && workspace.workspaceRoot ? parseCommand(typed, commands) : undefined;
      const outcome: CommandOutcome =
        parsed && !parsed.command ? { type: "send", text: typed } : await runInput(typed, commands, context());
      if (outcome.type === "send") {
        askToNotify();
        await send({ text: outcome.text, images: attached, queue });
        draft.images.set(draft.images.get().filter((image) => !attached.includes(image)));
      }
      // What was typed in the meantime stays.
      if (draft.text.get().startsWith(typed)) draft.text.set(draft.text.get().slice(typed.length));
      if (outcome.type === "help") setHelping(true);
      else if (outcome.type === "notice") toast(outcome.text);
      else if (outcome.type === "open") navigate(`/c/${outcome.conversationId}`);
      else if (outcome.type === "save") saveFile(outcome.name, outcome.text);
    } catch (error) {
      draft.problem.set(error);
    }
    setBusy(false);
  }
  const press = (action: () => unknown) => () => {
    action();
    field.current?.focus();
  };

  let placeholder = t("Describe a task. / for commands", "描述任务。/ 查看命令");
  if (workspace.workspaceRoot) placeholder += t(", @ for files", "，@ 引用文件");
  if (stop) {
    placeholder = isPhone()
      ? t("Steer now, or queue for later", "立即引导，或排队稍后发送")
      : t(`Enter steers now, ${QUEUE_KEY} queues for later`, `Enter 立即引导，${QUEUE_KEY} 排队`);
  }
  return (
    <section
      className="composer"
      aria-label={t("Composer", "输入区")}
      onDragOver={(event) => event.dataTransfer.types.includes("Files") && event.preventDefault()}
      onDrop={(event) => {
        if (event.dataTransfer.files.length === 0) return;
        event.preventDefault();
        void attach([...event.dataTransfer.files]);
      }}
    >
      {known && !defaultModel && !choices.model && (
        <p className="composer-note">
          {t("No model is set. ", "尚未设置模型。")}
          <Link href="/settings">{t("Set one up in Settings", "前往设置")}</Link>
        </p>
      )}
      <Problem error={problem} />
      {above}
      <div className="composer-box">
        <Attachments draft={draft} preparing={preparing} />
        <Field
          ref={field}
          {...{ draft, workspace, placeholder, submit, stop, attach }}
          complete={(typed) => completeCommand(typed, commands, context())}
        />
        <div className="composer-tools">
          <Pickers
            {...{ choices, models, defaultModel }}
            choose={(change) => configure(change).catch(draft.problem.set)}
          />
          <div className="composer-actions">
            <input
              ref={picker}
              type="file"
              accept="image/*"
              multiple
              hidden
              onChange={({ target }) => {
                void attach([...(target.files ?? [])]);
                target.value = "";
              }}
            />
            <IconButton
              icon={ImagePlus}
              label={t("Attach images", "附加图片")}
              onClick={() => picker.current?.click()}
            />
            {stop && written && (
              <Button
                look="quiet"
                icon={ListEnd}
                title={t(`Send after this turn (${QUEUE_KEY})`, `本轮结束后发送 (${QUEUE_KEY})`)}
                onClick={press(() => submit(true))}
              >
                {t("Queue", "排队")}
              </Button>
            )}
            {stop && (
              <IconButton
                icon={Square}
                className="composer-stop"
                label={t("Stop", "停止")}
                title={t("Stop (Esc)", "停止 (Esc)")}
                onClick={press(stop)}
              />
            )}
            {(!stop || written) && (
              <IconButton
                icon={ArrowUp}
                className="composer-send"
                label={stop ? t("Send now", "立即发送") : t("Send", "发送")}
                disabled={!written || busy || preparing}
                onClick={press(submit)}
              />
            )}
          </div>
        </div>
      </div>
      <div className="composer-status">{below}</div>
      {helping && <Help commands={commands} onClose={() => setHelping(false)} />}
    </section>
  );
}
