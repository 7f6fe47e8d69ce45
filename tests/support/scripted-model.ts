// An OpenAI-compatible model on loopback that follows scripts, for tests, benchmarks and the demo.
//
// The latest user message containing `[script:NAME]` selects a script, and the number of assistant messages after it
// selects the step, so the model keeps no state for a conversation. A step is one of:
//   { text, reasoning?, chunks?, delayMs? }       streamed in `chunks` pieces, `delayMs` apart
//   { tools: [{ name, args | raw }] }             tool calls, after any text; `raw` is sent as the argument text
//   { status, headers?, body? }                   an HTTP error
//   a function of the request's record, giving a step (or a promise of one)
// and may add `finish`, `usage` (false: none), `hold` (a promise awaited after the text), `drop` (end with no finish
// frame), and `times` with `next` (after that many hits, the step `next` answers instead).
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const problem = (message) => ({ error: { type: "invalid_request_error", message } });

export const textOf = ({ content }) =>
  Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? "");

function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

/** What real providers refuse: a call without exactly one result directly after it, or an empty message. */
function historyError(messages) {
  let open = new Set();
  for (const message of messages) {
    if (!textOf(message) && !message.tool_calls?.length && !Array.isArray(message.content)) return "empty message";
    if (message.role === "tool") {
      if (!open.delete(message.tool_call_id)) return `tool result ${message.tool_call_id} has no matching tool call`;
    } else if (open.size) break;
    else open = new Set((message.tool_calls ?? []).map((call) => call.id));
  }
  return open.size ? `tool calls without a result: ${[...open].join(", ")}` : undefined;
}

function locate(messages) {
  for (let index = messages.length - 1, step = 0; index >= 0; index--) {
    const message = messages[index];
    if (message.role === "assistant") step++;
    const script = message.role === "user" && [...textOf(message).matchAll(/\[script:([\w.-]+)\]/g)].at(-1)?.[1];
    if (script) return { script, step };
  }
  return {};
}

async function reply(response, { id, body, bytes }, step) {
  const { text = "", reasoning = "", chunks = 1, delayMs = 0, tools = [] } = step;
  const head = { id: `chatcmpl-${id}`, created: 0, model: body.model, object: "chat.completion.chunk" };
  const event = (fields) => response.write(`data: ${JSON.stringify({ ...head, ...fields })}\n\n`);
  const delta = (delta, finish_reason = null) => event({ choices: [{ index: 0, delta, finish_reason }] });
  const [input, output] = [bytes, text.length + JSON.stringify(tools).length].map((size) => Math.ceil(size / 4));
  const usage = step.usage ?? { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
  if (!body.stream) {
    const choices = [{ index: 0, message: { role: "assistant", content: text }, finish_reason: "stop" }];
    return sendJson(response, 200, { ...head, object: "chat.completion", choices, usage });
  }
  response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" });
  delta({ role: "assistant", content: "" });
  for (const [field, whole] of Object.entries({ reasoning_content: reasoning, content: text })) {
    const characters = [...whole];
    const count = Math.min(chunks, characters.length);
    const cut = (index) => Math.floor((index * characters.length) / count);
    for (let index = 0; index < count && !response.destroyed; index++) {
      if (index && delayMs) await sleep(delayMs);
      delta({ [field]: characters.slice(cut(index), cut(index + 1)).join("") });
    }
  }
  if (step.hold) await step.hold;
  if (step.drop) return response.end();
  for (const [index, { name, args = {}, raw }] of tools.entries()) {
    const call = {
      id: `call_${id}_${index}`,
      type: "function",
      function: { name, arguments: raw ?? JSON.stringify(args) },
    };
    delta({ tool_calls: [{ index, ...call }] });
  }
  delta({}, step.finish ?? (tools.length ? "tool_calls" : "stop"));
  if (usage) event({ choices: [], usage });
  response.end("data: [DONE]\n\n");
}

/**
 * `requests` holds `{ id, arrivedAt, finishedAt, bytes, body, script, step }`, with times from `performance.now()`.
 * `aside` answers requests without tools, such as for a title; `fallback`, those that name no script.
 */
export async function startScriptedModel({ port = 0, keepBodies = true } = {}) {
  const scripts = new Map();
  const hits = new WeakMap();
  const requests = [];
  const arrivals = new EventEmitter().setMaxListeners(0);
  const model = {
    requests,
    aside: () => ({ text: "Scripted title" }),
    fallback: () => ({ text: "No script selected." }),
    script: (name, steps) => void scripts.set(name, steps),
    /** The first request, past or future, that `matches`. */
    async request(matches) {
      while (!requests.some(matches)) await once(arrivals, "request");
      return requests.find(matches);
    },
  };

  async function choose(record) {
    const { messages, tools } = record.body;
    const invalid = historyError(messages);
    if (invalid) return { status: 400, body: problem(invalid) };
    if (!tools?.length) return model.aside(record);
    if (!record.script) return model.fallback(record);
    if (!scripts.has(record.script)) return { status: 400, body: problem(`unknown script ${record.script}`) };
    let step = scripts.get(record.script)[record.step];
    while (step?.times !== undefined) {
      hits.set(step, (hits.get(step) ?? 0) + 1);
      if (hits.get(step) <= step.times) break;
      step = step.next;
    }
    return (typeof step === "function" ? await step(record) : step) ?? { text: "Script finished." };
  }

  async function handle(request, response) {
    const arrivedAt = performance.now();
    const raw = await buffer(request);
    const route = `${request.method} ${new URL(request.url, "http://model").pathname}`;
    if (route === "GET /v1/models") return sendJson(response, 200, { object: "list", data: [{ id: "scripted" }] });
    if (route !== "POST /v1/chat/completions") return sendJson(response, 404, problem(`no route ${route}`));
    const body = JSON.parse(raw.toString());
    const record = { id: requests.length, arrivedAt, bytes: raw.length, body, headers: request.headers };
    if (body.tools?.length) Object.assign(record, locate(body.messages));
    requests.push(record);
    arrivals.emit("request");
    const step = await choose(record);
    if (step.status) sendJson(response, step.status, step.body ?? problem("scripted error"), step.headers);
    else await reply(response, record, step);
    record.finishedAt = performance.now();
    if (!keepBodies) record.body = { last: body.messages.at(-1) };
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) =>
    handle(request, response).catch((error) =>
      response.headersSent ? response.destroy() : sendJson(response, 400, problem(error.message)),
    ),
  );
  await once(server.listen(port, "127.0.0.1"), "listening");
  return Object.assign(model, {
    baseUrl: `http://127.0.0.1:${server.address().port}/v1`,
    close: () => new Promise((done) => server.close(done).closeAllConnections()),
  });
}

/** A step that makes one call. */
export const call = (name, args = {}) => ({ tools: [{ name, args }] });

/** A promise for a step's `hold`, with the function that releases it. */
export function gate() {
  const { promise: hold, resolve: open } = Promise.withResolvers();
  return { hold, open };
}
