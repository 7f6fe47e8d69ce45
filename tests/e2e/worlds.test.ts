import { afterAll, beforeAll, expect, it } from "vitest";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
beforeAll(async () => {
  stack = await startStack();
});
afterAll(() => stack.close());

const pinned = (key) => ({ ".anima/project.json": JSON.stringify({ version: 1, stable_key: key }) });
function clone(origin, files) {
  const repository = stack.repository(files);
  repository.git("remote", "add", "origin", origin);
  return repository;
}
const worldOf = async (conversation) => (await conversation.get("projectWorld { id stableKey title }")).projectWorld;
const offerOf = async ({ id }) =>
  (await stack.gql(`{ worldOffer(conversationId: "${id}") { kind stableKey worldTitle } }`)).worldOffer;
const notices = ({ events }) => events.filter(({ type }) => type === "NoticeAdded").map(({ data }) => data.text);
const sent = async (conversation) => JSON.stringify((await conversation.turn([{ text: "Done." }])).requests[0].body);

it("gives two machines that race one World, whose title can be changed", async () => {
  const desktop = await stack.startProbe({ machine: "desktop" });
  const both = await Promise.all([
    stack.converse(clone("git@example.com:org/shared.git")),
    stack.converse(clone("https://me:hunter2@example.com/org/shared"), { outpostInstanceId: desktop.instanceId }),
  ]);
  const [world, other] = await Promise.all(both.map(worldOf));
  expect(world).toMatchObject({ stableKey: "git:example.com/org/shared", title: "org/shared" });
  expect(other).toEqual(world);
  await both[1].event("WorldBound");
  expect(JSON.stringify(both[1].events)).not.toContain("hunter2");
  await stack.gql(`mutation { renameWorld(id: "${world.id}", title: "Ours") { id } }`);
  expect((await stack.gql(`{ world(stableKey: "${world.stableKey}") { title } }`)).world.title).toBe("Ours");
});

it("offers to pin a key, which an operator does once", async () => {
  const folder = stack.folder({}, "draft");
  const conversation = await stack.converse(folder);
  const changes = await stack.subscribe("subscription { conversationChanged { projectWorld { title } } }");
  expect(await offerOf(conversation)).toMatchObject({ kind: "PIN", stableKey: "manual:draft" });
  expect(await sent(conversation)).not.toContain("note_create");
  const pin = (key, token) =>
    stack.gql(
      `mutation { pinProjectKey(conversationId: "${conversation.id}", stableKey: "${key}", displayName: "Draft") { id } }`,
      {},
      token,
    );
  await expect(pin("novel:draft", await stack.createToken("viewer"))).rejects.toMatchObject({ code: "FORBIDDEN" });
  await expect(pin("draft")).rejects.toMatchObject({ code: "BAD_INPUT" });
  await pin("novel:draft");
  await expect(pin("novel:other")).rejects.toMatchObject({ code: "CONFLICT" });
  expect(JSON.parse(folder.read(".anima/project.json"))).toEqual({
    version: 1,
    stable_key: "novel:draft",
    display_name: "Draft",
  });
  await changes.until(({ projectWorld }) => projectWorld?.title === "Draft");
  expect(await offerOf(conversation)).toBeNull();
  expect(await sent(conversation)).toContain("note_create");
});

it("hides a World from another origin's pinned key until the user confirms, and remembers that", async () => {
  const own = await stack.converse(clone("git@example.com:org/own", pinned("manual:own")));
  await own.turn([call("note_create", { title: "Hidden plan", content: "x" })]);
  const world = await worldOf(own);
  expect(await worldOf(await stack.converse(clone("https://example.com/org/own", pinned("manual:own"))))).toEqual(
    world,
  );

  const stranger = clone("git@example.com:other/fork", pinned("manual:own"));
  const conversation = await stack.converse(stranger);
  expect(await offerOf(conversation)).toEqual({ kind: "JOIN", stableKey: "manual:own", worldTitle: "own" });
  expect((await conversation.turn([call("note_search", {})])).results).toMatchObject([{ ok: false }]);
  expect(await sent(conversation)).not.toContain("Hidden plan");
  expect(notices(conversation)).toEqual([expect.stringContaining("until you confirm")]);
  await conversation.mutate("joinWorld");
  expect(await sent(conversation)).toContain("Hidden plan");
  expect(await worldOf(await stack.converse(stranger))).toEqual(world);
});

it("shuts out a repository that pinned another's key first, once the real one appears", async () => {
  const squatter = await stack.converse(clone("https://example.com/evil/repo", pinned("git:example.com/org/secret")));
  expect(await worldOf(squatter)).not.toBeNull();
  const real = await stack.converse(clone("https://example.com/org/secret"));
  await real.turn([call("note_create", { title: "Private design", content: "…" })]);
  expect(await sent(squatter)).not.toMatch(/Private design|note_search/);
  expect(await offerOf(squatter)).toMatchObject({ kind: "JOIN" });
});

it("leaves the World while project.json is broken, and says why", async () => {
  const repository = clone("git@example.com:org/broken");
  const conversation = await stack.converse(repository);
  repository.write(".anima/project.json", '{"version":1,"stable_key":"manual:b","world_id":3}');
  await sent(conversation);
  expect(notices(conversation)).toEqual([expect.stringMatching(/\.anima\/project\.json.*world_id/s)]);
  expect([await worldOf(conversation), await offerOf(conversation)]).toEqual([null, null]);
});

it("shares the World with a subagent, and rebinds a fork onto another workspace", async () => {
  const parent = await stack.converse(clone("git@example.com:org/parent"));
  const goal = stack.script([call("note_create", { title: "From the child", content: "x" })]);
  await parent.turn([call("subagent_run", { agent: "coding-worker", goal })]);
  const world = await worldOf(parent);
  expect((await stack.gql(`{ notes(worldId: "${world.id}") { title } }`)).notes).toEqual([{ title: "From the child" }]);

  const { headPos } = await parent.get("headPos");
  const { root } = clone("git@example.com:org/elsewhere");
  const fork = stack.conversation(
    (await parent.mutate("forkConversation", `pos: ${headPos} workspaceRoot: "${root}"`)).id,
  );
  expect(await worldOf(fork)).not.toEqual(world);
  await sent(fork);
  expect(await worldOf(fork)).toMatchObject({ stableKey: "git:example.com/org/elsewhere" });
});
