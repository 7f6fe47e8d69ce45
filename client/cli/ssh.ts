import { resolve } from "node:path";
import { knownInstanceId } from "../../deploy/home/probe-files.ts";
import type { Ask, SshTarget } from "../../deploy/ssh/transport.ts";
import { AnimaError } from "../../domain/errors.ts";
import { sshTokenName } from "../../domain/outpost/ssh.ts";
import { plainText } from "../../domain/text.ts";
import { type ConversationSummary, HABITAT, OUTPOSTS } from "../api/operations.ts";
import { CREATE_TOKEN } from "../api/settings.ts";
import { REMEMBER_SSH } from "../api/ssh.ts";
import type { Client } from "./connect.ts";
import { askOnTerminal } from "./ssh-prompts.ts";

export interface SshFlags {
  ssh?: string;
  port?: number;
  identity?: string;
}

/** Where SSH's questions and progress go. */
export interface SshVoice {
  ask?: Ask;
  note(text: string): void;
  /** Lets the user open a tunnel again that could not come back by itself. */
  offer?(title: string, connect: () => Promise<unknown>): void;
}

const plainTerminal: SshVoice = {
  ask: process.stdin.isTTY && process.stderr.isTTY ? askOnTerminal : undefined,
  note: (text) => process.stderr.write(`${plainText(text)}\n`),
};

/** A tunnel that drops reconnects at any time, so a program that takes over the terminal sets `client.sshVoice`. */
const voiceOf = (client: Client): SshVoice => client.sshVoice ?? plainTerminal;

/** For each client, the connections that it holds, by target. */
const held = new WeakMap<Client, Map<string, Promise<string>>>();

async function connect(client: Client, target: SshTarget, remember: boolean, onEnd: () => void): Promise<string> {
  const { habitat, home } = client;
  const [{ connectRemote }, about] = await Promise.all([
    import("../../deploy/ssh/remote.ts"),
    habitat.request(HABITAT, {}),
  ]);
  const habitatId = about.habitat.id;
  const { destination } = target;
  let unasked = false;
  const ask: Ask = async (prompt) => {
    const voice = voiceOf(client);
    unasked = !voice.ask;
    return voice.ask ? voice.ask(prompt) : null;
  };
  const { instanceId, ended } = await connectRemote({
    target,
    home,
    habitatId,
    habitatUrl: client.connection.habitatUrl,
    createToken: async () =>
      (
        await habitat.request(CREATE_TOKEN, {
          role: "outpost",
          name: sshTokenName(destination, crypto.randomUUID()),
        })
      ).createToken,
    ask: voiceOf(client).ask && ask,
    onProgress: (text) => voiceOf(client).note(text),
    signal: client.closing,
  });
  void ended.then((error) => {
    onEnd();
    if (!error) return;
    const voice = voiceOf(client);
    const advice = voice.offer ? "" : "\nResume the conversation to connect again.";
    if (!unasked) voice.note(`The tunnel to ${destination} cannot come back. ${error.message}${advice}`);
    voice.offer?.(`${destination} ${unasked ? "needs a new login" : "is not connected"}.`, async () => {
      await hold(client, target, remember);
      voiceOf(client).note(`Reconnected to ${destination}`);
    });
  });
  const viaInstanceId = knownInstanceId(home, habitatId);
  if (remember && instanceId !== viaInstanceId) {
    await habitat.request(REMEMBER_SSH, { outpostInstanceId: instanceId, ...target, viaInstanceId });
  }
  return instanceId;
}

function hold(client: Client, target: SshTarget, remember: boolean): Promise<string> {
  const connections = held.getOrInsert(client, new Map());
  const key = JSON.stringify([target.destination, target.port, target.identity]);
  const forget = () => connections.delete(key);
  const connection = connections.get(key) ?? connect(client, target, remember, forget);
  connections.set(key, connection);
  connection.catch(forget);
  return connection;
}

/**
 * Connects to the host that `--ssh` names, or else to the conversation's outpost if that is an SSH one, and gives its
 * instance id. A tunnel stays up until the client closes.
 */
export async function reach(
  client: Client,
  { ssh, port, identity }: SshFlags,
  conversation?: Pick<ConversationSummary, "outpostInstanceId">,
): Promise<string | undefined> {
  const wanted = conversation?.outpostInstanceId;
  const holdWanted = async (target: SshTarget): Promise<string> => {
    const instanceId = await hold(client, target, ssh !== undefined);
    if (!wanted || wanted === instanceId) return instanceId;
    throw new AnimaError("CONFLICT", `${target.destination} is another outpost than the one this conversation uses.`);
  };
  if (ssh)
    return holdWanted({ destination: ssh, port, identity: identity?.replace(/^(?!~\/).*/, (path) => resolve(path)) });
  if (!wanted) return undefined;

  const outpost = (await client.habitat.request(OUTPOSTS, {})).outposts.find(({ instanceId }) => instanceId === wanted);
  if (!outpost?.ssh) return undefined;
  const known = outpost.ssh;
  try {
    // Even an outpost that is online may be so only through another client's tunnel.
    return await holdWanted({
      destination: known.destination,
      port: known.port ?? undefined,
      identity: known.identity ?? undefined,
    });
  } catch (error) {
    if (!outpost.online) throw error;
    voiceOf(client).note(`Could not connect to ${known.destination} from here, but its outpost is online.`);
    return wanted;
  }
}
