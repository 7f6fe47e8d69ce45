import { setMaxListeners } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import WebSocket from "ws";
import { HabitatConnection } from "../../client/api/connection.ts";
import * as api from "../../client/api/operations.ts";
import { CREATE_TOKEN } from "../../client/api/settings.ts";
import { cleanEnv, launch, stopProbes } from "./processes.ts";
import { makeFolder, makeRepository } from "./repository.ts";
import { startScriptedModel } from "./scripted-model.ts";
import { collect, watchEvents } from "./watch.ts";

/** Which store the stacks of this test file use. */
export const store = { name: "sqlite", createEnv: async () => ({}) };
/** For what concerns the SQLite file itself. */
export const notOnSqlite = () => store.name !== "sqlite";

/** A temporary folder and the processes started in it; `close` ends and removes them all. */
export async function createSandbox({ model: modelOptions, env: extraEnv } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "anima-")));
  const model = await startScriptedModel(modelOptions);
  const storeEnv = await store.createEnv();
  const processes = [];
  const cleanups = [];
  const machines = new Set();
  let serial = 0;
  const modelEnv = { ANIMA_MODEL: "openai-compatible/scripted", ANIMA_MODEL_BASE_URL: model.baseUrl };
  /** Each `machine` has a home folder of its own. */
  const envOf = (machine, extra) => {
    mkdirSync(join(root, machine), { recursive: true });
    machines.add(machine);
    return cleanEnv(join(root, machine), {
      ANIMA_HOME: join(root, machine, "anima"),
      ...(machine === "habitat" && storeEnv),
      ...extraEnv,
      ...extra,
    });
  };
  const start = (name, args, { machine = "habitat", env, ...options } = {}) => {
    const running = launch(name, args, { cwd: root, env: envOf(machine, env), ...options });
    processes.push(running);
    return running;
  };
  return {
    root,
    model,
    modelEnv,
    envOf,
    start,
    run: (...args) => start(...args).exited,
    home: (machine = "habitat") => join(root, machine, "anima"),
    repository: (files, name = `repo${++serial}`) => makeRepository(join(root, name), files),
    folder: (files, name = `folder${++serial}`) => makeFolder(join(root, name), files),
    /** Registers the steps, and gives the text that selects them. */
    script(steps) {
      model.script(`s${++serial}`, steps);
      return `[script:s${serial}]`;
    },
    onClose: (cleanup) => cleanups.push(cleanup),
    async close() {
      for (const cleanup of cleanups.reverse()) await cleanup();
      for (const running of processes.reverse()) await running.stop();
      // A client leaves the probe that it started running.
      for (const machine of machines) await stopProbes(join(root, machine, "anima"));
      await model.close();
      rmSync(root, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

/** A Habitat and a probe as real processes with separate homes, a scripted model, and an operator's connection. */
export async function startStack({ probe = true, habitatEnv, prepare, ...options } = {}) {
  const sandbox = await createSandbox(options);
  await prepare?.(sandbox.home());
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const stack = {
    ...sandbox,
    url: undefined,
    /** On the same port as before, if there was one. */
    async startHabitat(options = {}) {
      const port = stack.url ? new URL(stack.url).port : "0";
      const env = { ...sandbox.modelEnv, ...habitatEnv, ...options.env };
      stack.habitat = sandbox.start("anima", ["serve", "--port", port], { ...options, env });
      [, stack.url] = await stack.habitat.printed(/listening on (\S+)/);
      return stack.habitat;
    },
    createToken: async (role, name = role) => (await stack.gql(CREATE_TOKEN, { role, name })).createToken,
    async startProbe({ machine = "laptop", args = [], env } = {}) {
      const connection = { ANIMA_HABITAT_URL: stack.url, ANIMA_TOKEN: stack.outpostToken };
      const running = sandbox.start("anima-probe", args, { machine, env: { ...connection, ...env } });
      [, running.instanceId] = await running.printed(/attached as (\S+)/);
      return running;
    },
    /** `anima-client`, on the probe's machine. */
    client: (args, { env, ...options } = {}) =>
      sandbox.start("anima-client", args, {
        machine: "laptop",
        env: { ANIMA_HABITAT_URL: stack.url, ANIMA_TOKEN: stack.token, ...env },
        ...options,
      }),
    connect(token = stack.token) {
      const connection = new HabitatConnection({ habitatUrl: stack.url, token, webSocketImpl: WebSocket });
      sandbox.onClose(() => connection.close());
      return connection;
    },
    /** Over HTTP. Throws the first error, with its `code`. */
    async gql(query, variables = {}, token = stack.token) {
      const response = await fetch(`${stack.url}/graphql`, {
        method: "POST",
        headers: { "content-type": "application/json", authorization: `Bearer ${token}` },
        body: JSON.stringify({ query, variables }),
      });
      const { data, errors } = await response.json();
      if (errors) throw Object.assign(new Error(errors[0].message), errors[0].extensions);
      return data;
    },
    /** Collects a subscription's values. It resolves once the Habitat has the subscription. */
    async subscribe(query, variables = {}, connection = stack.connection) {
      const socket = await connection.socket();
      const collected = collect(
        (add) => socket.subscribe(query, variables, (data) => add(Object.values(data)[0])).done,
      );
      await socket.request(api.HABITAT);
      return collected;
    },
    watch: (id, afterPos) => watchEvents(stack.connection, id, closing.signal, afterPos),
    /** A new conversation, followed from its first event. */
    async converse(workspace, input = {}) {
      const place = workspace && { workspaceRoot: workspace.root, outpostInstanceId: stack.probe?.instanceId };
      const { createConversation } = await stack.gql(api.CREATE_CONVERSATION, {
        input: { mode: "AUTO", ...place, ...input },
      });
      return stack.conversation(createConversation.id);
    },
    conversation: (id) => drive(stack, id),
  };
  sandbox.onClose(() => closing.abort());
  const [, created] = await Promise.all([
    stack.startHabitat(),
    sandbox.run("anima", ["token", "create", "--role", "operator", "--name", "operator"]),
  ]);
  stack.token = created.stdout.trim();
  stack.outpostToken = await stack.createToken("outpost");
  stack.connection = stack.connect();
  if (probe) stack.probe = await stack.startProbe();
  return stack;
}

function drive(stack, conversationId) {
  const watched = stack.watch(conversationId);
  const conversation = {
    id: conversationId,
    ...watched,
    /** Runs `mutation name(conversationId: …, args)`; `args` is GraphQL text. */
    mutate: async (name, args = "", fields = "{ id status headPos }") =>
      (await stack.gql(`mutation { ${name}(conversationId: "${conversationId}" ${args}) ${fields} }`))[name],
    get: async (fields) => (await stack.gql(`{ conversation(id: "${conversationId}") { ${fields} } }`)).conversation,
    items: async (limit = 500) =>
      (await stack.gql(api.MESSAGES, { conversationId, limit })).messages.items.map(({ item }) => item),
    /** Sends text, or the text that selects these steps. Gives the position of the message. */
    async send(steps, options = {}) {
      const text = typeof steps === "string" ? steps : stack.script(steps);
      const requestId = crypto.randomUUID();
      await stack.gql(api.SEND_MESSAGE, { conversationId, text, requestId, ...options });
      return (await watched.until(({ data }) => data.requestId === (options.requestId ?? requestId))).pos;
    },
    /** Runs a whole turn: its `TurnEnded` data, with the calls' results and the requests that the model got. */
    async turn(steps, options) {
      const firstRequest = stack.model.requests.length;
      const from = await conversation.send(steps, options);
      const ended = await watched.event("TurnEnded", from);
      const events = watched.events.filter(({ pos }) => pos >= from && pos <= ended.pos);
      const results = events.filter(({ type }) => type === "ToolCallCompleted").map(({ data }) => data);
      const requests = stack.model.requests.slice(firstRequest).filter(({ script }) => script);
      return { ...ended.data, pos: ended.pos, events, results, requests };
    },
    approve: (callId, decision = "ONCE") =>
      conversation.mutate("resolveApproval", `callId: "${callId}" decision: ${decision}`),
  };
  return conversation;
}
