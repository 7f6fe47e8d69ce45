// Where features meet: subagents, rules and images against the cap, fork, export, rewind and compaction.
import { afterAll, beforeAll, expect, it } from "vitest";
import { SEND_COMPOSED } from "../../client/api/composing.ts";
import { call, gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const RULE = { ".cursor/rules/ts.mdc": "---\nglobs: '*.ts'\n---\nUse tabs.", "a.ts": "a" };

let stack;
beforeAll(async () => {
  stack = await startStack();
  const models = { priced: { price: { input: 1000, output: 0 } } };
  const config = { providers: { lab: { baseUrl: stack.model.baseUrl, models } } };
  stack.folder({ "habitat.json": JSON.stringify(config) }, "habitat/anima");
  stack.model.aside = () => ({ text: "Summary", usage: dollars(0) });
});
afterAll(() => stack.close());

const dollars = (count) => ({ prompt_tokens: count * 1000 || 1, completion_tokens: 1 });
const delegate = (agent, steps) => ({ name: "subagent_run", args: { agent, goal: stack.script(steps) } });
const childOf = async (parent) => stack.conversation((await parent.event("SubagentStarted")).data.conversationId);
const costly = () =>
  Array.from({ length: 10 }, (_, n) => ({ ...call("file_list", { limit: n + 1 }), usage: dollars(1) }));
const priced = () => stack.converse(stack.folder(), { model: "lab/priced" });

async function compact(chat) {
  const { headPos } = await chat.get("headPos");
  await chat.mutate("compactConversation");
  return (await chat.event("TurnEnded", headPos)).data;
}

it("holds subagents that run side by side to one cap", async () => {
  const parent = await priced();
  await parent.mutate("setSpendingCap", "dollars: 5");
  const tools = [1, 2, 3, 4].map(() => delegate("coding-explorer", costly()));
  const turn = await parent.turn([{ tools, usage: dollars(0) }]);
  expect(turn).toMatchObject({ outcome: "failed", error: expect.stringContaining("$5.00") });
  // Each may have had one request under way.
  expect(turn.usage.cost).toBeLessThan(5 + 4);
});

it("holds a running subagent, and a compaction, to a cap that is set later", async () => {
  const parent = await priced();
  const { hold, open } = gate();
  const [first, ...rest] = costly();
  const sent = await parent.send([
    { tools: [delegate("coding-explorer", [{ ...first, hold }, ...rest])], usage: dollars(0) },
  ]);
  await (await childOf(parent)).event("ModelRequested");
  await parent.mutate("setSpendingCap", "dollars: 0.5");
  open();
  expect((await parent.event("TurnEnded", sent)).data.usage.cost).toBeCloseTo(1, 1);
  expect(await compact(parent)).toMatchObject({ outcome: "failed", error: expect.stringContaining("spending cap") });
});

it("gives a subagent no settings or turns of its own, and its fork is an ordinary conversation", async () => {
  const parent = await stack.converse(stack.folder(), { mode: "PLAN" });
  await parent.turn([{ tools: [delegate("coding-worker", [{ text: "Report." }])] }]);
  const child = await childOf(parent);
  const { headPos } = await child.get("headPos");
  for (const attempt of [
    ["configureConversation", "mode: AUTO"],
    ["setSpendingCap", "dollars: 100"],
    ["sendMessage", 'text: "More"'],
    ["retryTurn"],
    ["compactConversation"],
  ]) {
    await expect(child.mutate(...attempt)).rejects.toMatchObject({ code: "CONFLICT" });
  }
  expect(await child.get("headPos")).toEqual({ headPos });
  const fork = stack.conversation((await child.mutate("forkConversation", `pos: ${headPos}`)).id);
  const { requests } = await fork.turn([{ text: "Here." }]);
  expect(requests[0].body.messages[0].content).not.toContain("You are a subagent");
});

it("tells a fork made during a subagent's work that its outcome is unknown", async () => {
  const parent = await stack.converse(stack.folder());
  await parent.send([{ tools: [delegate("coding-worker", [{ text: "Half", hold: gate().hold }])] }]);
  const { pos } = await parent.event("SubagentStarted");
  const fork = stack.conversation((await parent.mutate("forkConversation", `pos: ${pos}`)).id);
  expect((await fork.event("ToolCallCompleted")).data.output).toContain("outcome is unknown");
  await parent.mutate("cancelTurn");
});

it("exports and imports a conversation with its subagents, less any that was deleted", async () => {
  const parent = await stack.converse(stack.folder({ a: "needle" }));
  const tools = [1, 2].map(() => delegate("coding-explorer", [call("file_read", { path: "a" }), { text: "Found." }]));
  await parent.turn([{ tools }]);
  const [kept, deleted] = parent.all("SubagentStarted").map(({ conversationId }) => conversationId);
  await stack.conversation(deleted).mutate("deleteConversation", "", "");
  const exported = (await stack.run("anima", ["export", parent.id])).stdout;
  const file = stack.folder({ "talk.jsonl": exported }).path("talk.jsonl");
  const there = (...args) => stack.run("anima", args, { machine: "other" });
  expect((await there("import", file)).stdout).toContain("Imported");
  expect((await there("replay", kept)).stdout).toContain("needle");
  expect((await there("export", parent.id)).stdout).toBe(exported);
  expect((await there("import", file)).stderr).toContain("already has");
});

it("rebuilds every request exactly through compactions, a rewind, an undo and a fork", async () => {
  const chat = await stack.converse(stack.folder(RULE));
  const read = () => [call("file_read", { path: "a.ts" }), { text: "Read." }];
  const rulesIn = ({ requests }) => JSON.stringify(requests.at(-1).body.messages).split("Use tabs.").length - 1;
  await stack.gql(SEND_COMPOSED, {
    conversationId: chat.id,
    text: stack.script(read()),
    images: [PNG],
    requestId: "i",
  });
  await chat.event("TurnEnded");
  const second = await chat.turn([
    { tools: [delegate("coding-worker", [call("file_write", { path: "b", content: "" })])] },
  ]);
  await chat.mutate("undoTurn");
  await compact(chat);
  expect(rulesIn(await chat.turn(read()))).toBe(1);
  await chat.mutate("rewindConversation", `pos: ${second.events[0].pos} conversation: true files: false`);
  // The rewind has brought back the rule's first arrival.
  expect(rulesIn(await chat.turn(read()))).toBe(1);
  expect((await compact(chat)).outcome).toBe("completed");
  const last = await chat.turn(read());
  expect(rulesIn(last)).toBe(1);

  const fork = stack.conversation((await chat.mutate("forkConversation", `pos: ${last.pos}`)).id);
  await chat.mutate("deleteConversation", "", "");
  await fork.turn(read());
  for (const { pos } of fork.events.filter(({ type }) => type === "ModelRequested")) {
    const query = `{ exact: modelRequestIsExact(conversationId: "${fork.id}", pos: ${pos}) }`;
    expect({ pos, ...(await stack.gql(query)) }).toEqual({ pos, exact: true });
  }
});

it("keeps the system prompt and the tools under 10 KB with a World bound", async () => {
  const identity = JSON.stringify({ version: 1, stable_key: "manual:small" });
  const chat = await stack.converse(stack.folder({ ".anima/project.json": identity }));
  const [{ body, bytes }] = (await chat.turn([])).requests;
  expect(JSON.stringify(body.tools)).toContain("note_search");
  expect(bytes).toBeLessThan(10_000);
});
