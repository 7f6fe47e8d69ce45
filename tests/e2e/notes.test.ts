import { afterAll, beforeAll, expect, it } from "vitest";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
beforeAll(async () => {
  stack = await startStack();
});
afterAll(() => stack.close());

async function project(name) {
  const folder = stack.folder({ ".anima/project.json": JSON.stringify({ version: 1, stable_key: `manual:${name}` }) });
  const conversation = await stack.converse(folder);
  return { folder, conversation, worldId: (await conversation.get("projectWorld { id }")).projectWorld.id };
}
const CREATE =
  "mutation ($worldId: ID!, $title: String!, $content: String!) { createNote(worldId: $worldId, title: $title, content: $content) { id } }";
const create = async (worldId, title, content = "") =>
  (await stack.gql(CREATE, { worldId, title, content })).createNote.id;
const titles = async (worldId, search) =>
  (
    await stack.gql("query ($worldId: ID!, $search: String) { notes(worldId: $worldId, search: $search) { title } }", {
      worldId,
      search,
    })
  ).notes.map(({ title }) => title);
const systemOf = async (conversation) =>
  (await conversation.turn([{ text: "Done." }])).requests[0].body.messages[0].content;

it("creates, searches, edits and deletes notes, live, in one World only", async () => {
  const [{ worldId }, other] = await Promise.all([project("a"), project("b")]);
  const changes = await stack.subscribe(`subscription { noteChanged(worldId: "${worldId}") { id deleted } }`);
  await create(other.worldId, "Build elsewhere");
  const id = await create(worldId, "Build", "Run make_all in the Café.");
  await create(worldId, "架构", "事件日志是唯一的真相，build 之后。");
  expect(await titles(worldId)).toEqual(["架构", "Build"]);
  expect(await titles(worldId, "BUILD")).toEqual(["Build", "架构"]);
  expect(await titles(worldId, "日志")).toEqual(["架构"]);
  expect(await titles(worldId, "cafe make_all")).toEqual(["Build"]);
  for (const search of ["志日", "%", "make 日志"]) expect(await titles(worldId, search)).toEqual([]);

  const { updateNote } = await stack.gql(
    `mutation { updateNote(id: "${id}", worldId: "${worldId}", title: "Make") { title content } }`,
  );
  expect(updateNote).toEqual({ title: "Make", content: "Run make_all in the Café." });
  const remove = (world) => stack.gql(`mutation { deleteNote(id: "${id}", worldId: "${world}") }`);
  await expect(remove(other.worldId)).rejects.toMatchObject({ code: "NOT_FOUND" });
  await remove(worldId);
  expect(await changes.until(({ deleted }) => deleted)).toEqual({ id, deleted: true });
  expect(new Set(changes.seen.map((note) => note.id)).size).toBe(2);
  expect(await titles(worldId)).toEqual(["架构"]);
});

it("refuses a bad note, and any note outside a project's World", async () => {
  const { worldId } = await project("limits");
  await create(worldId, "One");
  await expect(create(worldId, " one ")).rejects.toMatchObject({ code: "CONFLICT" });
  await expect(create(worldId, " ")).rejects.toMatchObject({ code: "BAD_INPUT" });
  await expect(create(worldId, "Long", "字".repeat(6000))).rejects.toThrow("16 KiB");
  const { privateWorld, commons } = await stack.gql("{ privateWorld { id } commons { id } }");
  for (const id of [privateWorld.id, commons.id, "nowhere"]) {
    await expect(create(id, "One")).rejects.toMatchObject({ code: "NOT_FOUND" });
  }
});

it("tells a new conversation the agent's note titles, and keeps its prompt as it is afterwards", async () => {
  const { folder, conversation, worldId } = await project("agent");
  const { results } = await conversation.turn([
    call("note_create", { title: "Layout", content: "old" }),
    call("note_create", { title: "layout", content: "Parsers live in src." }),
    call("note_search", { query: "parsers" }),
    call("note_search", {}),
  ]);
  expect(results[2].output).toBe("## layout\nParsers live in src.");
  expect(results[3].output).toMatch(/:\n- layout$/);
  const next = await stack.converse(folder);
  const system = await systemOf(next);
  expect(system).toContain("- layout");
  expect(system).not.toContain("Parsers live");
  await create(worldId, "Later");
  expect(await systemOf(next)).toBe(system);
});

it("gives every conversation the current preferences, without a workspace or an outpost too", async () => {
  const probe = await stack.startProbe({ machine: "away" });
  const all = [await stack.converse(), await stack.converse(stack.folder(), { outpostInstanceId: probe.instanceId })];
  await probe.stop();
  const prefer = (text) => stack.gql("mutation ($text: String!) { setPreferences(text: $text) }", { text });
  await prefer("Answer in haiku.");
  for (const conversation of all) expect(await systemOf(conversation)).toContain("Answer in haiku.");
  await expect(prefer("x".repeat(9000))).rejects.toThrow("8 KiB");
  expect(await stack.gql("{ preferences }")).toEqual({ preferences: "Answer in haiku." });
  await prefer("");
  for (const conversation of all) expect(await systemOf(conversation)).not.toContain("haiku");
});
