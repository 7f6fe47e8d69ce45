import { afterAll, beforeAll, expect, it } from "vitest";
import { allConversations } from "../../client/api/all-conversations.ts";
import { CONVERSATIONS } from "../../client/api/operations.ts";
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
