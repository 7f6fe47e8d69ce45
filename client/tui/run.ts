import { closeSync } from "node:fs";
import { isatty } from "node:tty";
import { messageOf } from "../../domain/errors.ts";
import { plainText } from "../../domain/text.ts";
import { CONVERSATION } from "../api/operations.ts";
import type { Client } from "../cli/connect.ts";
import { applySettings, type ConversationFlags, locate, openConversation } from "../cli/open-conversation.ts";
import { Controller } from "./controller.ts";
import { Editor } from "./editor/editor.ts";
import { History } from "./editor/history.ts";
import { readKeys } from "./editor/keys.ts";
import type { Session, Start } from "./session.ts";
import { TuiVoice } from "./ssh-voice.ts";

const say = (text: string) => process.stdout.write(`${plainText(text)}\n`);

/** Where CI is set, ink draws nothing until it exits, even on a terminal. It looks once, as it loads. */
async function loadApp() {
  const held = ["CI", "CONTINUOUS_INTEGRATION"].filter((name) => name in process.env);
  const values = Object.fromEntries(held.map((name) => [name, process.env[name]]));
  for (const name of held) delete process.env[name];
  return import("./App.tsx").finally(() => Object.assign(process.env, values));
}

/** Node aborts as it exits if it cannot reset a terminal, so it must not try on one that has closed. */
function dropClosedTerminal(): void {
  for (const fd of [0, 1, 2]) if (!isatty(fd)) closeSync(fd);
}

const choicesOf = ({ mode = "ask", model, effort }: ConversationFlags): Start["choices"] => ({
  mode,
  model: model ?? null,
  effort: effort ?? null,
});

/** Whether the conversation is on the outpost that the session has reached, so that no new login is needed. */
async function isNextDoor({ habitat, place, outposts }: Session, id: string): Promise<boolean> {
  if (!place || !outposts.get(place.outpostInstanceId)?.online) return false;
  const { conversation } = await habitat.request(CONVERSATION, { id });
  return conversation?.outpostInstanceId === place.outpostInstanceId;
}

/** Finds what the flags name. Any SSH tunnel that it needs lasts until `release`. */
async function enter(base: Client, flags: ConversationFlags) {
  const scope = new AbortController();
  const release = () => scope.abort();
  base.closing.addEventListener("abort", release, { signal: scope.signal });
  const client = { ...base, closing: scope.signal };
  const choices = choicesOf(flags);
  try {
    const start: Start =
      flags.resume || flags.continue
        ? { choices, id: (await openConversation(client, flags)).id }
        : { choices, place: await locate(client, flags), worktree: flags.worktree };
    const voice = new TuiVoice();
    client.sshVoice = voice;
    return { voice, start, release };
  } catch (error) {
    release();
    throw error;
  }
}

/** One conversation after another. Between two the terminal is plain, so that SSH can ask its questions. */
export async function runTui(base: Client, flags: ConversationFlags, pick: boolean): Promise<void> {
  process.once("exit", dropClosedTerminal);
  const { show } = await loadApp();
  let here = await enter(base, flags);
  const editor = new Editor();
  const history = new History(base.home);
  for (let first = true; ; first = false) {
    const controller = new Controller(base.habitat, here.start, editor, history, here.voice);
    const { session } = controller;
    const quit = () => controller.leave({ type: "quit" });
    const hangUp = () => void session.close().finally(() => process.exit(129));
    const listeners = [
      [process, "SIGINT", quit],
      [process, "SIGTERM", quit],
      [process, "SIGHUP", hangUp],
      [process.stdin, "end", hangUp],
      [process.stdin, "error", hangUp],
    ] as [NodeJS.EventEmitter, string, () => void][];
    for (const [emitter, event, listener] of listeners) emitter.on(event, listener);
    here.voice.controller = controller;
    const folder = here.start.place?.workspaceRoot ?? "no workspace";
    if (!here.start.id) say(`\nNew conversation in ${here.start.worktree ? `a new worktree of ${folder}` : folder}`);
    session.begin();
    if (first && pick) controller.pick("");
    const releaseKeys = readKeys(controller.press);
    await show(controller).finally(releaseKeys);
    for (const [emitter, event, listener] of listeners) emitter.off(event, listener);

    const id = await session.close();
    for (const { text } of session.outbox) say(`Not sent, but kept in the history: ${text.slice(0, 60)}`);
    const { leaving } = controller;
    const { state } = session.snapshot;
    if (!leaving || leaving.type === "quit") {
      if (editor.text) history.add(editor.text);
      if (id) say(`\n${state.turn ? "The turn is still running. " : ""}To resume:\nanima-client coding --resume ${id}`);
      return;
    }
    const { nextPlace } = session;
    const choices = state.deleted ? here.start.choices : { mode: state.mode, model: state.model, effort: state.effort };
    if (leaving.type !== "open") {
      here.start = { ...nextPlace, choices };
      continue;
    }
    const wanted = { ...(first && pick && flags), ssh: undefined, resume: leaving.conversationId };
    try {
      if (await isNextDoor(session, wanted.resume)) {
        await applySettings(base, wanted.resume, wanted);
        here.start = { id: wanted.resume, choices: choicesOf(wanted) };
        continue;
      }
      const next = await enter(base, wanted);
      here.release();
      here = next;
    } catch (error) {
      say(messageOf(error));
      here.start = { id, ...nextPlace, choices };
    }
  }
}
