import { afterAll, beforeAll, expect, it } from "vitest";
import { call, gate } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
beforeAll(async () => {
  stack = await startStack();
});
afterAll(() => stack?.close());

const rebuild = (id, pos) =>
  stack.gql(
    `query ($id: ID!, $pos: Int!) {
      body: modelRequest(conversationId: $id, pos: $pos)
      exact: modelRequestIsExact(conversationId: $id, pos: $pos)
    }`,
    { id, pos },
  );

it("rebuilds what was sent across a steer, a retry, a model switch and a crash", async () => {
  const conversation = await stack.converse(stack.repository({ "a.txt": "一\n" }));
  const steered = gate();
  await conversation.send([{ text: "Looking", reasoning: "Hm", ...steered, ...call("file_read", { path: "a.txt" }) }]);
  await conversation.event("TextStreamed");
  await conversation.send("also this");
  steered.open();
  await conversation.event("TurnEnded");

  const busy = { status: 503, headers: { "retry-after": "0" }, times: 1, next: { text: "Whole" } };
  await conversation.turn([{ text: "Cut", drop: true, times: 1, next: busy }]);
  await conversation.mutate("configureConversation", 'model: "openai-compatible/second" effort: HIGH mode: PLAN');
  await conversation.turn([{ text: "Switched" }]);

  const from = await conversation.send([{ text: "Before", hold: gate().hold, times: 1, next: { text: "After" } }]);
  await conversation.event("TextStreamed", from);
  await stack.habitat.stop("SIGKILL");
  await stack.startHabitat({ env: { ANIMA_MODEL: "openai-compatible/third" } });
  await conversation.event("TurnEnded", from);

  const sent = stack.model.requests.filter(({ script }) => script).map(({ body }) => body);
  expect(sent.map(({ model }) => model)).toEqual([...Array(5).fill("scripted"), ...Array(3).fill("second")]);
  const requested = conversation.events.filter(({ type }) => type === "ModelRequested");
  const rebuilt = await Promise.all(requested.map(({ pos }) => rebuild(conversation.id, pos)));
  expect(rebuilt).toEqual(sent.map((body) => ({ body, exact: true })));
  await expect(rebuild(conversation.id, 1)).rejects.toMatchObject({ code: "NOT_FOUND" });
});
