import "./composer.css";
import { useEffect, useRef, useState } from "react";
import { useLocation } from "wouter";
import {
  apiEnum,
  CANCEL_TURN,
  CONFIGURE,
  type ConversationInput,
  CREATE_CONVERSATION,
} from "../../client/api/operations.ts";
import { BUILT_INS, PROJECT_COMMANDS, SYNC_PROJECT } from "../../client/api/project.ts";
import { type Choices, parseCommand, runInput, withProjectCommands } from "../../client/api/slash-commands.ts";
import { useApi, useHabitat } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useConversation, useLive } from "../conversation/context.ts";
import { Box, type Message } from "./Box.tsx";
import { draftOf } from "./draft.ts";
import { Tray } from "./Tray.tsx";
import { Usage } from "./Usage.tsx";
import { useCommands } from "./use-commands.ts";

const toInput = ({ mode, model, effort }: Partial<Choices>) => ({
  mode: mode && apiEnum(mode),
  model,
  effort: effort && apiEnum(effort),
});

function FirstMessage({ start }: { start: ConversationInput }) {
  const habitat = useHabitat();
  const [, navigate] = useLocation();
  const field = useRef<HTMLTextAreaElement>(null);
  const [choices, setChoices] = useState<Choices>({ mode: "ask", model: null, effort: null });
  const skills = useApi(BUILT_INS, {}).data?.builtIns.skills;
  const offered = (start.workspaceRoot && skills) || [];
  const commands = withProjectCommands(offered.map((skill) => ({ ...skill, argumentHint: null })));
  const configure = async (change: Partial<Choices>) => setChoices((held) => ({ ...held, ...change }));
  /** Rejects when the new conversation's project has no such command. */
  async function checkCommand(conversationId: string, text: string): Promise<void> {
    await habitat.request(SYNC_PROJECT, { conversationId });
    const { projectCommands } = await habitat.request(PROJECT_COMMANDS, { conversationId });
    await runInput(text, withProjectCommands(projectCommands), { habitat, models: [], configure, t });
  }
  async function send(message: Message): Promise<void> {
    const input = { ...toInput(choices), ...start };
    const { id } = (await habitat.request(CREATE_CONVERSATION, { input })).createConversation;
    const draft = draftOf(id);
    try {
      if (parseCommand(message.text, [])) await checkCommand(id, message.text);
      draft.post(habitat, message);
    } catch (error) {
      draft.add(message.text, message.images);
      draft.problem.set(error);
    }
    navigate(`/c/${id}`);
  }
  return <Box {...{ field, choices, configure, commands, send }} draft={draftOf()} workspace={start} />;
}

function FollowUp() {
  const habitat = useHabitat();
  const { id: conversationId, live, compose } = useConversation();
  const field = useRef<HTMLTextAreaElement>(null);
  const draft = draftOf(conversationId);
  const commands = useCommands(live, draft);
  const turnId = useLive(({ state }) => state.turn?.id);
  const choices = {
    mode: useLive(({ state }) => state.mode),
    model: useLive(({ state }) => state.model),
    effort: useLive(({ state }) => state.effort),
  };
  const workspace = {
    outpostInstanceId: useLive(({ state }) => state.outpostInstanceId ?? undefined),
    workspaceRoot: useLive(({ state }) => state.workspace?.root),
  };

  useEffect(() => {
    void draft.flush(habitat);
    const take = () => {
      const given = compose.get();
      if (!given) return;
      compose.set(null);
      draft.add(given.text);
      // The dialog that gave the text holds the focus until it has closed.
      requestAnimationFrame(() => field.current?.focus());
    };
    take();
    return compose.subscribe(take);
  }, [draft, habitat, compose]);

  // Naming the turn makes it safe to repeat after a dropped link.
  const stop = () =>
    habitat.persist((socket) => socket.request(CANCEL_TURN, { conversationId, turnId })).catch(draft.problem.set);
  function offerCap(): void {
    if (!draft.text.get().trim()) draft.text.set("/cap ");
    field.current?.focus();
  }
  return (
    <Box
      {...{ field, draft, choices, workspace, commands }}
      configure={(change) => habitat.request(CONFIGURE, { conversationId, ...toInput(change) })}
      conversation={() => ({ id: conversationId, state: live.snapshot.state })}
      send={(message) => draft.post(habitat, message)}
      stop={turnId ? stop : undefined}
      above={<Tray draft={draft} />}
      below={<Usage onCap={offerCap} />}
    />
  );
}

/** With `start` it stands outside any conversation, and creates one with its first message. */
export function Composer({ start }: { start?: ConversationInput }) {
  return start ? <FirstMessage start={start} /> : <FollowUp />;
}
