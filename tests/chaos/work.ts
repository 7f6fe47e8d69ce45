import { isDeepStrictEqual } from "node:util";
import * as api from "../../client/api/operations.ts";
import { watchEvents } from "../support/watch.ts";

const say = (tag) => ({ text: `${tag}: ${"one two 三 four 🙂 ".repeat(4)}done.`, chunks: 8, delayMs: 12 });

/** Every side effect writes a line of its own, and would write it again if it were repeated. */
function stepsOf(tag) {
  const echo = (name, rest = "") => ({ name: "terminal_run", args: { command: `echo ${name} >> echoed${rest}` } });
  const edit = { name: "file_patch", args: { path: "edited", old_string: "END", new_string: `${tag}.edit\nEND` } };
  return [
    { ...say(`${tag}.0`), tools: [echo(`${tag}.slow`, "; echo working; sleep 0.1")] },
    { ...say(`${tag}.1`), tools: [{ name: "file_read", args: { path: "edited" } }, edit, echo(`${tag}.quick`)] },
    say(`${tag}.2`),
  ];
}

/** One conversation that takes turn after turn, and can then be checked against its log and its folder. */
export async function startWork(stack, name) {
  const folder = stack.folder({ echoed: "", edited: "END\n" });
  const input = { mode: "AUTO", workspaceRoot: folder.root, outpostInstanceId: stack.instanceId };
  const conversationId = (await stack.gql(api.CREATE_CONVERSATION, { input })).createConversation.id;
  const over = new AbortController();
  const watch = () => watchEvents(stack.connection, conversationId, over.signal);
  const live = watch();
  const answers = [];
  let stopping = false;
  let turns = 0;

  const done = (async () => {
    for (let pos = 0; !stopping;) {
      const requestId = `${name}t${++turns}`;
      const steps = stepsOf(requestId);
      answers.push(...steps.map(({ text }) => text));
      const text = stack.script(steps);
      await stack.connection.persist((socket) => socket.request(api.SEND_MESSAGE, { conversationId, text, requestId }));
      ({ pos } = await live.event("TurnEnded", pos));
    }
  })();
  // `finish` reports a failure.
  done.catch(() => {});

  function checkEffects(stored, problem) {
    const lines = `${folder.read("echoed")}${folder.read("edited")}`.split("\n");
    const results = new Map(stored.all("ToolCallCompleted").map((result) => [result.callId, result]));
    for (const { callId, args } of stored.all("ToolCallRequested")) {
      const result = results.get(callId);
      if (!result?.ok && !result?.interrupted) problem("failed", `${JSON.stringify(args)}: ${result?.output}`);
      const [line] = /\w+\.(slow|quick|edit)/.exec(args.command ?? args.new_string ?? "") ?? [];
      const count = lines.filter((each) => each === line).length;
      if (count > 1) problem("repeated", `${line} was written ${count} times`);
      if (line && result?.ok && count === 0) problem("failed", `${line} was reported, but never written`);
    }
  }

  async function checkText(stored, problem) {
    const kept = [];
    let text = "";
    for (const { type, data } of stored.events) {
      if (type === "ModelRequested") text = "";
      if (type === "TextStreamed") text += data.text;
      if (type === "ModelResponded") kept.push(text);
    }
    if (!isDeepStrictEqual(kept, answers)) problem("doubled", "the log's answers are not the model's");
    const { items } = (await stack.gql(api.MESSAGES, { conversationId, limit: 200 })).messages;
    const shown = items.flatMap(({ item }) => (item.role === "assistant" ? [item.text] : []));
    if (!shown.length || !isDeepStrictEqual(shown, answers.slice(-shown.length))) {
      problem("doubled", "the transcript's answers are not the model's");
    }
    if (stored.all("MessageSent").length !== turns) problem("doubled", "a message was stored twice");
  }

  return {
    /** Resolves when one more call has its result. */
    progress: () => Promise.race([done, live.event("ToolCallCompleted", live.events.at(-1)?.pos)]),
    tail: () => JSON.stringify(live.events.slice(-4)),
    finish() {
      stopping = true;
      return done;
    },
    async check(problem) {
      const seen = [...live.events];
      const stored = watch();
      const { conversation } = await stack.gql(`{ conversation(id: "${conversationId}") { headPos status } }`);
      await stored.until(({ pos }) => pos >= conversation.headPos);
      over.abort();
      if (conversation.status !== "IDLE") problem("stuck", `the status is ${conversation.status}`);
      for (const [index, event] of seen.entries()) {
        if (event.pos !== index + 1 || !isDeepStrictEqual(stored.events[index], event)) {
          problem("lost", JSON.stringify(event));
        }
      }
      for (const { outcome, error } of stored.all("TurnEnded")) if (outcome !== "completed") problem("failed", error);
      checkEffects(stored, problem);
      await checkText(stored, problem);
      return {
        turns,
        events: seen.length,
        effects: stored.all("ToolCallDispatched").length,
        interruptedCalls: stored.all("ToolCallCompleted").filter(({ interrupted }) => interrupted).length,
        abandonedAnswers: stored.all("ModelAbandoned").length,
      };
    },
  };
}
