import { afterAll, beforeAll, expect, it } from "vitest";
import { allConversations } from "../../client/api/all-conversations.ts";
import { CONVERSATIONS } from "../../client/api/operations.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
let folders;
const made = [];
const ids = (conversations) => conversations.map(({ id }) => id);
const list = async (variables) => ids((await stack.gql(CONVERSATIONS, variables)).conversations);

beforeAll(async () => {
  stack = await startStack();
  folders = [stack.folder({ a: "" }), stack.folder({ b: "" })];
  for (let index = 0; index < 6; index++) made.push(await stack.converse(folders[index % 2]));
});
afterAll(() => stack.close());

it("lists the conversations of one place", async () => {
  const place = { outpostInstanceId: stack.probe.instanceId, workspaceRoot: folders[0].root };
  expect(await list(place)).toEqual(ids([made[4], made[2], made[0]]));
  expect(await list({ ...place, limit: 1 })).toEqual([made[4].id]);
  expect(await list({ ...place, outpostInstanceId: "another" })).toEqual([]);
  expect(await list({ workspaceRoot: stack.root })).toEqual([]);
});

it.each([1, 3, 4, 7])("reads the whole list in pages of %i", async (size) => {
  expect(ids(await allConversations(stack.connection, {}, size))).toEqual(ids(made).reverse());
});

it("keeps a conversation that becomes active between two pages", async () => {
  let pages = 0;
  const request = async (query, variables) => {
    const page = await stack.gql(query, variables);
    if (++pages === 1) await made[0].turn([{ text: "Back." }]);
    return page;
  };
  expect(ids(await allConversations({ request }, {}, 2))).toEqual([made[0].id, ...ids(made.slice(1)).reverse()]);
});

// The first run of a query is interpreted, and later ones are compiled.
it("gives the same fields wherever a conversation appears, each time it is asked", async () => {
  const fields = `{
    id platform title status mode model effort workspaceRoot outpostInstanceId headPos archived deleted
    createdAt activeAt usage { input output } worktree { branch } state
  }`;
  const workspace = stack.folder({});
  const conversation = await stack.converse(workspace);
  await conversation.turn([call("terminal_run", { command: "true" }), { text: "Done." }]);
  await conversation.mutate("configureConversation", "mode: PLAN effort: HIGH");
  const heard = await stack.subscribe(`subscription { conversationChanged ${fields} }`);
  const renamed = await conversation.mutate("renameConversation", 'title: "Zebra 斑马"', fields);
  const { state, usage } = renamed;
  expect(renamed).toEqual({
    ...{ id: conversation.id, platform: "coding", title: "Zebra 斑马", status: "IDLE", mode: "PLAN", effort: "HIGH" },
    ...{ workspaceRoot: workspace.root, outpostInstanceId: stack.probe.instanceId, worktree: null, model: null },
    ...{ headPos: state.headPos, createdAt: state.createdAt, activeAt: state.activeAt, archived: false },
    ...{ deleted: false, usage: { input: state.usage.input, output: state.usage.output }, state },
  });
  expect(usage.input).toBeGreaterThan(0);
  expect(await heard.until(({ title }) => title === renamed.title)).toEqual(renamed);

  const everywhere = `query ($id: ID!) {
    one: conversation(id: $id) ${fields}
    listed: conversations(limit: 1) ${fields}
    found: conversations(search: "zebra") ${fields}
    messages(conversationId: $id) { conversation ${fields} }
    audit(conversationId: $id) { entries { conversation ${fields} } }
  }`;
  for (let run = 0; run < 3; run++) {
    expect(await stack.gql(everywhere, { id: conversation.id })).toEqual({
      one: renamed,
      listed: [renamed],
      found: [renamed],
      messages: { conversation: renamed },
      audit: { entries: [{ conversation: renamed }] },
    });
  }
  await conversation.mutate("deleteConversation", "", "");
});
