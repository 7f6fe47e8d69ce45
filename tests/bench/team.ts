import { once } from "node:events";
import WebSocket from "ws";
import { CONVERSATION_EVENTS } from "../../client/api/operations.ts";
import { addNode } from "../support/nodes.ts";
import { startPostgres } from "../support/postgres.ts";
import { findProgram } from "../support/requires.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { median, percentile, report, residentMiB, sourceFiles, sourcePath, timed } from "./measure.ts";

const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));

async function withStack(env, work) {
  const stack = await startStack({ env, model: { keepBodies: false } });
  await work(stack).finally(() => stack.close());
}

async function throughput(stack, store) {
  const repository = stack.repository(sourceFiles(50));
  for (const [count, steps] of [
    [20, 50],
    [200, 10],
  ]) {
    const conversations = await Promise.all(range(count, () => stack.converse(repository)));
    const script = range(steps, (index) => call("file_read", { path: sourcePath(index) }));
    const ms = await timed(async () => {
      const turns = await Promise.all(conversations.map(({ turn }) => turn(script)));
      if (turns.some(({ results }) => results.filter(({ ok }) => ok).length !== steps))
        throw new Error("A turn failed.");
    });
    report(`${store}, ${count} conversations`, (count * steps * 1000) / ms, "steps/s");
  }
}

/** From the moment that one node records an event to its arrival at a subscriber of another. */
async function acrossNodes(stack) {
  const other = await addNode(stack, "node2");
  const conversation = await stack.converse();
  const delays = [];
  const socket = await other.connection.socket();
  socket.subscribe(CONVERSATION_EVENTS, { conversationId: conversation.id }, ({ conversationEvents }) => {
    for (const { type, at } of conversationEvents)
      if (type === "TextStreamed") delays.push(Date.now() - Date.parse(at));
  });
  await conversation.turn([{ text: "word ".repeat(1000), chunks: 1000, delayMs: 5 }]);
  report("delivery across nodes, median", median(delays), "ms");
  report("delivery across nodes, p95", percentile(delays, 0.95), "ms");
}

async function subscriber(stack, conversationId, onMessage) {
  const socket = new WebSocket(`${stack.url.replace("http", "ws")}/graphql`, "graphql-transport-ws");
  stack.onClose(() => socket.terminate());
  await once(socket, "open");
  socket.send(JSON.stringify({ type: "connection_init", payload: { authorization: `Bearer ${stack.token}` } }));
  await once(socket, "message");
  socket.send(
    JSON.stringify({
      type: "subscribe",
      id: "1",
      payload: { query: CONVERSATION_EVENTS, variables: { conversationId } },
    }),
  );
  await once(socket, "message");
  return socket.on("message", onMessage);
}

async function crowd(stack) {
  const [shown, flooded] = [await stack.converse(), await stack.converse()];
  const idle = residentMiB(stack.habitat.pid);
  const ends = [];
  for (let count = 0; count < 999; count++) {
    let end;
    ends.push(new Promise((resolve) => (end = resolve)));
    await subscriber(stack, shown.id, (message) => message.includes("TurnEnded") && end(Date.now()));
  }
  (await subscriber(stack, flooded.id, () => {})).pause();
  const { events } = await shown.turn([{ text: "word ".repeat(600), chunks: 600, delayMs: 5 }]);
  report(
    "1,000 subscribers: the last hears of a turn's end after",
    Math.max(...(await Promise.all(ends))) - Date.parse(events.at(-1).at),
    "ms",
  );
  report("  the Habitat grows by", residentMiB(stack.habitat.pid) - idle, "MiB");
  // Each message is rewound, so that the conversation stays small while its log does not.
  for (const round of [1, 2, 3]) {
    for (let count = 0; count < 100; count++) {
      const { events } = await flooded.turn("x".repeat(500_000));
      await flooded.mutate("rewindConversation", `pos: ${events[0].pos} files: false`);
    }
    report(`  and holds, with a stalled one ${round * 50} MB behind`, residentMiB(stack.habitat.pid), "MiB");
  }
}

export async function run() {
  await withStack({}, (stack) => throughput(stack, "SQLite"));
  await withStack({}, crowd);
  const program = findProgram("postgres");
  if (!program) return console.log("  PostgreSQL is not installed, so it is left out.");
  const postgres = await startPostgres(program);
  await withStack({ ANIMA_DATABASE_URL: await postgres.createDatabase() }, async (stack) => {
    await throughput(stack, "PostgreSQL");
    await acrossNodes(stack);
  }).finally(() => postgres.close());
}
