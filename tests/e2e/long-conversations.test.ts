import { afterAll, beforeAll, beforeEach, expect, it } from "vitest";
import { call, textOf } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

const WINDOW = 8000;
const OVERFLOW = {
  status: 400,
  body: { error: { code: "context_length_exceeded", message: "maximum context length exceeded" } },
};
const FILES = Object.fromEntries(
  Array.from({ length: 30 }, (_, index) => [`f${index}`, `fact${index} ${"filler ".repeat(400)}`]),
);

let stack;
let summaries;
beforeAll(async () => {
  stack = await startStack();
  const models = { known: { context: WINDOW }, unknown: {}, priced: { price: { input: 1000, output: 0 } } };
  stack.folder(
    { "habitat.json": JSON.stringify({ providers: { lab: { baseUrl: stack.model.baseUrl, models } } }) },
    "habitat/anima",
  );
});
afterAll(() => stack.close());

const tooLarge = ({ bytes }) => bytes / 4 > WINDOW;

beforeEach(() => {
  summaries = [];
  stack.model.aside = (request) => {
    if (!textOf(request.body.messages[0]).includes("summarise")) return { text: "Title" };
    if (tooLarge(request)) return OVERFLOW;
    summaries.push(textOf(request.body.messages[1]));
    return { text: `Summary ${summaries.length}` };
  };
});

/** A model that reads every file in turn, whatever its history looks like, and has a window of `WINDOW` tokens. */
async function readEverything(model, extra = {}) {
  let next = 0;
  const sizes = [];
  stack.model.fallback = (request) => {
    sizes.push(request.bytes / 4);
    if (tooLarge(request)) return OVERFLOW;
    return next < 30 ? { ...call("file_read", { path: `f${next++}` }), ...extra } : { text: "All read.", ...extra };
  };
  const conversation = await stack.converse(stack.folder(FILES), { model });
  return { conversation, sizes, ...(await conversation.turn("Read every file, please")) };
}

it.each([
  ["reported usage", {}],
  ["no usage (L17)", { usage: false }],
  ["usage of a prompt that the server cut (L16)", { usage: { prompt_tokens: 1024, completion_tokens: 9 } }],
])("compacts before the window is full, given %s", async (_, extra) => {
  const { conversation, outcome, sizes } = await readEverything("lab/known", extra);
  expect(outcome).toBe("completed");
  expect(Math.max(...sizes)).toBeLessThan(WINDOW);
  const last = JSON.stringify(stack.model.requests.findLast(({ body }) => body.tools?.length).body);
  expect(last).toMatch(new RegExp(`Summary ${summaries.length}.*Read every file, please`));
  for (let index = 0; index < 30; index++) expect(summaries.join() + last).toContain(`fact${index} `);
  expect((await conversation.items()).filter(({ role }) => role === "tool")).toHaveLength(30);
});

it("compacts when a model of unknown size refuses a request, and every request can be rebuilt", async () => {
  const first = stack.model.requests.length;
  const { conversation, outcome, events } = await readEverything("lab/unknown");
  expect(outcome).toBe("completed");
  expect(conversation.all("CompactionRequested")[0].cause).toBe("overflow");
  const sent = stack.model.requests.slice(first).filter(({ body }) => body.tools?.length);
  for (const [index, { pos }] of events.filter(({ type }) => type === "ModelRequested").entries()) {
    expect(
      (await stack.gql(`{ modelRequest(conversationId: "${conversation.id}", pos: ${pos}) }`)).modelRequest,
    ).toEqual(sent[index].body);
  }
});

it("stops after three compactions that do not help (L10)", async () => {
  stack.model.fallback = () => OVERFLOW;
  const conversation = await stack.converse(null, { model: "lab/known" });
  expect(await conversation.turn("hello")).toMatchObject({
    outcome: "failed",
    error: expect.stringContaining("larger context window"),
  });
  expect(conversation.all("Compacted")).toHaveLength(3);
});

it("summarises a history larger than the window in pieces that fit (L10)", async () => {
  const conversation = await stack.converse(null, { model: "lab/unknown" });
  for (let turn = 0; turn < 4; turn++) await conversation.turn([{ text: `answer${turn} ${"long ".repeat(4000)}` }]);
  const { headPos } = await conversation.get("headPos");
  await conversation.mutate("compactConversation", 'focus: "keep the numbers"');
  expect((await conversation.event("TurnEnded", headPos)).data.outcome).toBe("completed");
  expect(summaries.join()).toMatch(/answer0.*keep the numbers.*Summary 1.*answer3/s);
  expect((await conversation.turn([{ text: "Short again." }])).requests[0].bytes).toBeLessThan(5000);
});

it("makes no request past the spending cap", async () => {
  stack.model.aside = () => ({ text: "Title", usage: { prompt_tokens: 1, completion_tokens: 1 } });
  const conversation = await stack.converse(stack.folder(FILES), { model: "lab/priced" });
  await conversation.mutate("setSpendingCap", "dollars: 2.5");
  const usage = { prompt_tokens: 1000, completion_tokens: 1 };
  const steps = Object.keys(FILES).map((path) => ({ ...call("file_read", { path }), usage }));
  expect(await conversation.turn(steps)).toMatchObject({
    outcome: "failed",
    error: expect.stringContaining("$2.50"),
    requests: { length: 3 },
  });
  await conversation.mutate("setSpendingCap", "dollars: null");
  expect((await conversation.turn([{ text: "On we go." }])).outcome).toBe("completed");
});
