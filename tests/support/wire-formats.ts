/** Stream events as each provider writes them. */

export const chat = {
  delta: (delta: object) => ({ choices: [{ index: 0, delta, finish_reason: null }] }),
  call: (call: object) => chat.delta({ tool_calls: [call] }),
  finish: (finish_reason = "stop") => ({ choices: [{ index: 0, delta: {}, finish_reason }] }),
  usage: (prompt_tokens: number, more = {}) => ({
    choices: [],
    usage: { prompt_tokens, completion_tokens: 10, ...more },
  }),
};

export const anthropic = {
  start: {
    type: "message_start",
    message: {
      id: "msg_1",
      usage: { input_tokens: 100, cache_read_input_tokens: 800, cache_creation_input_tokens: 100 },
    },
  },
  block: (index: number, content_block: object, ...deltas: object[]) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ],
  call: (index: number, partial_json: string) =>
    anthropic.block(
      index,
      { type: "tool_use", id: "toolu_1", name: "read", input: {} },
      { type: "input_json_delta", partial_json },
    ),
  finish: (stop_reason = "end_turn") => [
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 10 } },
    { type: "message_stop" },
  ],
};

const functionCall = { type: "function_call", id: "fc_1", call_id: "call_1", name: "read" };

export const openai = {
  start: { type: "response.created", response: { id: "resp_1", created_at: 1, model: "gpt-5" } },
  callStart: (delta: string) => [
    { type: "response.output_item.added", output_index: 1, item: { ...functionCall, arguments: "" } },
    { type: "response.function_call_arguments.delta", item_id: "fc_1", output_index: 1, delta },
  ],
  callEnd: (input: string) => ({
    type: "response.output_item.done",
    output_index: 1,
    item: { ...functionCall, arguments: input, status: "completed" },
  }),
  finish: (reason?: string) => ({
    type: reason ? "response.incomplete" : "response.completed",
    response: {
      incomplete_details: reason ? { reason } : null,
      usage: { input_tokens: 1000, input_tokens_details: { cached_tokens: 800 }, output_tokens: 10 },
    },
  }),
};

export const google = {
  parts: (...parts: object[]) => ({ candidates: [{ content: { role: "model", parts } }] }),
  finish: (finishReason = "STOP") => ({
    candidates: [{ content: { role: "model", parts: [{ text: "" }] }, finishReason }],
    usageMetadata: {
      promptTokenCount: 1000,
      cachedContentTokenCount: 800,
      candidatesTokenCount: 4,
      thoughtsTokenCount: 6,
    },
  }),
};

/** For each API: the events of the text "Hi", those that finish it, an error inside the stream, and a ping. */
export const FORMATS = [
  {
    model: "openai-compatible/local",
    hi: [chat.delta({ content: "Hi" })],
    end: [chat.finish(), chat.usage(1000, { prompt_tokens_details: { cached_tokens: 800 } }), "[DONE]"],
    error: { error: { message: "Overloaded", type: "server_error" } },
    ping: `: ping\n\ndata: ${JSON.stringify(chat.delta({ content: "" }))}\n\n`,
  },
  {
    model: "anthropic/claude-sonnet-4-5",
    hi: [anthropic.start, ...anthropic.block(0, { type: "text", text: "" }, { type: "text_delta", text: "Hi" })],
    end: anthropic.finish(),
    error: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
    ping: 'event: ping\ndata: {"type":"ping"}\n\n',
  },
  {
    model: "openai/gpt-5",
    hi: [
      openai.start,
      { type: "response.output_item.added", output_index: 0, item: { type: "message", id: "msg_1" } },
      { type: "response.output_text.delta", item_id: "msg_1", output_index: 0, delta: "Hi" },
    ],
    end: [openai.finish()],
    error: { type: "error", sequence_number: 3, code: "server_error", message: "Overloaded", param: null },
    ping: 'data: {"type":"keepalive"}\n\n',
  },
  {
    model: "google/gemini-3-pro-preview",
    hi: [google.parts({ text: "Hi" })],
    end: [google.finish()],
    error: { error: { code: 503, message: "Overloaded", status: "UNAVAILABLE" } },
    ping: ": ping\n\n",
  },
];
