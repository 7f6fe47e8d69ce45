import { afterAll, beforeAll, expect, it } from "vitest";
import { SEARCH_WORKSPACE, SEND_COMPOSED } from "../../client/api/composing.ts";
import { LIMITS } from "../../domain/limits.ts";
import { call, gate, textOf } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const GIF = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
const WEBP = "UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==";
const altered = (change) => change(Buffer.from(PNG, "base64")).toString("base64");
const padded = (size) => altered((bytes) => Buffer.concat([bytes], size));

let stack;
let viewer;
beforeAll(async () => {
  stack = await startStack();
  viewer = await stack.createToken("viewer");
});
afterAll(() => stack.close());

const send = ({ id }, images, text = "", requestId = crypto.randomUUID()) =>
  stack.gql(SEND_COMPOSED, { conversationId: id, text, images, requestId });
const blob = async ({ id }, hash) =>
  (await stack.gql(`{ blob(conversationId: "${id}", hash: "${hash}") }`, {}, viewer)).blob;
const lastRequest = () => stack.model.requests.findLast(({ script }) => script).body.messages;
const retry = async (conversation, afterPos) => {
  await conversation.mutate("retryTurn");
  return conversation.event("TurnEnded", afterPos);
};

it("sends images by their true type, once, again on a retry, and shows them only in their conversation", async () => {
  const [conversation, other] = [await stack.converse(), await stack.converse()];
  const text = stack.script([{ times: 1, text: "first", next: { text: "second" } }]);
  await Promise.all([1, 2].map(() => send(conversation, [PNG, GIF, WEBP], text, "same")));
  await retry(conversation, (await conversation.event("TurnEnded")).pos);

  const items = await conversation.items();
  expect(items.map((item) => item.text)).toEqual([text, "second"]);
  const urls = lastRequest().flatMap(({ content }) => content.flatMap?.((part) => part.image_url?.url ?? []) ?? []);
  expect(urls).toEqual(
    Object.entries({ png: PNG, gif: GIF, webp: WEBP }).map(([k, v]) => `data:image/${k};base64,${v}`),
  );
  expect(await blob(conversation, items[0].images[0].blob)).toBe(PNG);
  expect(await blob(other, items[0].images[0].blob)).toBeNull();
});

it.each([
  ["text", [PNG, btoa("<svg/>")], "Image 2 is not a whole PNG"],
  ["an SVG behind a PNG's first bytes", [btoa('\x89PNG <svg width="1" height="1"/> IEND')], "not a whole PNG"],
  ["nothing", [""], "not a whole PNG"],
  ["a cut file", [altered((bytes) => bytes.subarray(0, 50))], "not a whole PNG"],
  ["a data URL", [`data:image/png;base64,${PNG}`], "plain base64"],
  ["a wide one", [altered((bytes) => bytes.fill(16, 18, 19))], "4097 by 1 pixels"],
  ["a large one", [padded(LIMITS.imageBytes + 1)], "3 MiB"],
  ["too many", Array(9).fill(PNG), "8 images"],
])("refuses %s, and records nothing", async (_, images, why) => {
  const conversation = await stack.converse();
  await expect(send(conversation, images)).rejects.toMatchObject({
    code: "BAD_INPUT",
    message: expect.stringContaining(why),
  });
  expect(await conversation.items()).toEqual([]);
});

it("refuses images that would make every later request too large", async () => {
  const conversation = await stack.converse();
  const large = padded(LIMITS.imageBytes);
  await send(conversation, [large, large, large]);
  await expect(send(conversation, [large, PNG])).rejects.toThrow("compact the conversation");
});

it("goes on after a failure without repeating the message or its calls", async () => {
  const conversation = await stack.converse();
  await expect(conversation.mutate("retryTurn")).rejects.toThrow("no message");
  const failing = { times: 1, status: 400, next: { text: "done" } };
  const failed = await conversation.turn([call("todo_write", { items: ["a"] }), failing]);
  expect(failed.outcome).toBe("failed");
  expect((await retry(conversation, failed.pos)).data.outcome).toBe("completed");
  expect(lastRequest().map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool"]);
});

it("goes on after a stop with a request that does not end in the model's words", async () => {
  const conversation = await stack.converse();
  await conversation.send([{ text: "half", hold: gate().hold }, { text: "rest" }]);
  await conversation.event("TextStreamed");
  await expect(conversation.mutate("retryTurn")).rejects.toMatchObject({ code: "CONFLICT" });
  await retry(conversation, (await conversation.mutate("cancelTurn")).headPos);
  expect(lastRequest().slice(-2).map(textOf)).toEqual(["half", expect.stringContaining("go on")]);
});

it("searches a workspace with no conversation, for operators only and without secrets", async () => {
  const { root } = stack.repository({ "a b.txt": "x", ".env": "KEY=1" });
  const variables = { outpostInstanceId: stack.probe.instanceId, workspaceRoot: root, args: {} };
  expect((await stack.gql(SEARCH_WORKSPACE, variables)).searchWorkspace.data.paths).toEqual(["a b.txt"]);
  await expect(stack.gql(SEARCH_WORKSPACE, variables, viewer)).rejects.toMatchObject({ code: "FORBIDDEN" });
  const outside = await stack.gql(SEARCH_WORKSPACE, { ...variables, args: { path: ".." } });
  expect(outside.searchWorkspace.ok).toBe(false);
});
