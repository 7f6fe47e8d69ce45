import { realpath } from "node:fs/promises";
import { isAbsolute } from "node:path";
import { Readable, Writable } from "node:stream";
import {
  type AgentContext,
  agent,
  type NewSessionRequest,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from "@agentclientprotocol/sdk";
import { knownInstanceId } from "../../deploy/home/probe-files.ts";
import { AnimaError, hasCode, messageOf } from "../../domain/errors.ts";
import manifest from "../../package.json" with { type: "json" };
import { allConversations } from "../api/all-conversations.ts";
import { HABITAT } from "../api/operations.ts";
import { type Client, withClient } from "../cli/connect.ts";
import { locate, openConversation } from "../cli/open-conversation.ts";
import type { Start } from "../tui/session.ts";
import { Thread } from "./thread.ts";

const RPC_CODES = { BAD_INPUT: -32602, NOT_FOUND: -32002 };
const INTERNAL_ERROR = -32603;
const DEFAULTS: Start["choices"] = { mode: "ask", model: null, effort: null };

/** Editors show an error's message, where the SDK would put only "Internal error". */
async function worded<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const [, code = INTERNAL_ERROR] = Object.entries(RPC_CODES).find(([name]) => hasCode(error, name)) ?? [];
    throw new RequestError(code, messageOf(error));
  }
}

function absolute(cwd: string): string {
  if (!isAbsolute(cwd)) throw new AnimaError("BAD_INPUT", `cwd must be an absolute path, not "${cwd}".`);
  return cwd;
}

/** The conversations on this machine, whose paths an editor here can open. */
async function listSessions({ habitat, home }: Client, cwd?: string | null) {
  const root = cwd && (await realpath(absolute(cwd)).catch(() => cwd));
  const here = knownInstanceId(home, (await habitat.request(HABITAT, {})).habitat.id);
  if (!here) return [];
  const conversations = await allConversations(habitat, { outpostInstanceId: here, workspaceRoot: root || undefined });
  return conversations.flatMap(({ id, title, activeAt, workspaceRoot }) =>
    workspaceRoot ? [{ sessionId: id, cwd: cwd ?? workspaceRoot, title, updatedAt: activeAt }] : [],
  );
}

/** Speaks the Agent Client Protocol on standard input and output, until the input closes. */
export async function acp(): Promise<void> {
  const threads = new Map<string, Thread>();
  let hasForms = false;
  let connecting: Promise<Client> | undefined;

  // On first use, so that a Habitat that is not running is an error in the editor, which can be tried again.
  const connect = () => {
    connecting ??= new Promise<Client>((connected, failed) => {
      const keepOpen = (client: Client) => new Promise(() => connected(client));
      withClient(keepOpen).catch((error) => {
        connecting = undefined;
        failed(error);
      });
    });
    return connecting;
  };

  async function open(
    context: AgentContext,
    start: Start,
    { cwd, mcpServers }: Pick<NewSessionRequest, "cwd" | "mcpServers">,
  ) {
    const thread = new Thread({ context, hasForms }, (await connect()).habitat, start, cwd);
    await thread.open().catch(async (error) => {
      await thread.close();
      throw error;
    });
    threads.set(thread.id, thread);
    // An editor drops updates for a session whose id it has not been given yet.
    setImmediate(() => thread.begin(mcpServers.map(({ name }) => name)));
    return thread;
  }

  function threadOf(sessionId: string): Thread {
    const thread = threads.get(sessionId);
    if (!thread) throw new AnimaError("NOT_FOUND", `Session ${sessionId} is not open. Load it first.`);
    return thread;
  }

  const connection = agent({ name: "anima" })
    .onRequest("initialize", ({ params }) => {
      hasForms = Boolean(params.clientCapabilities?.elicitation?.form);
      return {
        protocolVersion: PROTOCOL_VERSION,
        agentInfo: { name: "anima", title: "Anima", version: manifest.version },
        agentCapabilities: {
          loadSession: true,
          promptCapabilities: { image: true, embeddedContext: true },
          sessionCapabilities: { list: {} },
        },
        authMethods: [],
      };
    })
    .onRequest("session/new", ({ params, client }) =>
      worded(async () => {
        const place = await locate(await connect(), { workspace: absolute(params.cwd) });
        const thread = await open(client, { place, choices: DEFAULTS }, params);
        return { sessionId: thread.id, ...thread.settings };
      }),
    )
    .onRequest("session/load", ({ params: { cwd, mcpServers, sessionId }, client }) =>
      worded(async () => {
        absolute(cwd);
        if (!sessionId) throw new AnimaError("BAD_INPUT", "sessionId is empty.");
        const { id } = await openConversation(await connect(), { resume: sessionId });
        await threads.get(id)?.close({ keep: true });
        return (await open(client, { id, choices: DEFAULTS }, { cwd, mcpServers })).settings;
      }),
    )
    .onRequest("session/list", ({ params }) =>
      worded(async () => ({ sessions: await listSessions(await connect(), params.cwd) })),
    )
    .onRequest("session/prompt", ({ params }) =>
      worded(async () => ({ stopReason: await threadOf(params.sessionId).prompt(params.prompt) })),
    )
    .onRequest("session/set_mode", ({ params }) =>
      worded(async () => {
        await threadOf(params.sessionId).set("mode", params.modeId);
        return {};
      }),
    )
    .onRequest("session/set_config_option", ({ params }) =>
      worded(async () => {
        const thread = threadOf(params.sessionId);
        await thread.set(params.configId, String(params.value));
        return { configOptions: thread.settings.configOptions };
      }),
    )
    .onNotification("session/cancel", ({ params }) => threads.get(params.sessionId)?.cancel())
    .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>));

  await connection.closed;
  await Promise.allSettled([...threads.values()].map((thread) => thread.close()));
  process.exit(0);
}
