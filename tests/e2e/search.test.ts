import { afterAll, beforeAll, expect, it } from "vitest";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
const ids = {};
async function talk(text, answer) {
  const conversation = await stack.converse(stack.folder({ "a.txt": "toolonly\n" }));
  await conversation.mutate("renameConversation", 'title: "Untitled"');
  const steps = [call("file_read", { path: "a.txt" }), { text: answer, chunks: 7 }];
  await conversation.turn(`${text} ${stack.script(steps)}`);
  return conversation;
}
async function search(text, rest = "") {
  const query = `query ($text: String) { conversations(search: $text ${rest}) { id snippet } }`;
  return (await stack.gql(query, { text })).conversations;
}
const found = async (...args) => (await search(...args)).map(({ id }) => id);

beforeAll(async () => {
  stack = await startStack();
  const long = `${"Straße ".repeat(60)}the Migration of user_accounts is done.${" More.".repeat(60)}`;
  ids.english = (await talk("Shared: fix the Café or ΟΔΟΣ bug", long)).id;
  ids.chinese = (await talk("shared 请修复数据库连接。用React写", "データベースを直しました。池已满")).id;
});
afterAll(() => stack.close());

it.each([
  ...["MIGRATION", "migr", "cafe", "CAFÉ", "οδος", "strasse", "user_acc", "accounts", "bug migration"].map((text) => [
    text,
    "english",
  ]),
  ...["库", "修复", "数据库连接", "连接 池", "react", "ＲＥＡＣＴ", "修复react", "ベース", "ﾃﾞｰﾀ", "直"].map((text) => [
    text,
    "chinese",
  ]),
])("finds %s in the %s conversation", async (text, name) => expect(await found(text)).toEqual([ids[name]]));

it.each(["igration", "migration 数据", "库据", "接用", "テータ", "toolonly"])("does not find %s", async (text) =>
  expect(await found(text)).toEqual([]),
);

it("takes no search as query syntax", async () => {
  for (const text of ['"', "*", "¶", "%", "\0", "\ud800", "bug NOT cafe", "NEAR(bug cafe)", "text:bug", "'; --"]) {
    expect(await found(text), text).toEqual([]);
  }
  for (const text of ['"bug', "bug*", "-bug", "^bug", "(bug OR"])
    expect(await found(text), text).toEqual([ids.english]);
  expect(await found("  ")).toEqual([ids.chinese, ids.english]);
  await expect(found("a ".repeat(101))).rejects.toMatchObject({ code: "BAD_INPUT" });
});

it("lists the newest first, up to a limit, with a passage around the match", async () => {
  expect(await found("shared")).toEqual([ids.chinese, ids.english]);
  expect(await found("shared", "limit: 1")).toEqual([ids.chinese]);
  expect(await found(null, "limit: 1")).toEqual([ids.chinese]);
  await expect(found("shared", "limit: 0")).rejects.toMatchObject({ code: "BAD_INPUT" });
  expect((await search("migr"))[0].snippet).toMatch(/^….{30,40}Migration of user_accounts.{50,110}…$/);
  expect((await search("池"))[0].snippet).toBe("データベースを直しました。池已满");
});

it("follows renaming, archiving, forking, rewinding and deleting", async () => {
  const conversation = await talk("aardvark", "badger");
  const { id } = conversation;
  await conversation.mutate("renameConversation", 'title: "Cheetah plans"');
  expect(await search("cheetah")).toEqual([{ id, snippet: "Cheetah plans" }]);
  expect(await found("untitled aardvark")).toEqual([]);
  await conversation.mutate("archiveConversation");
  expect([await found("badger"), await found("badger", "archived: true")]).toEqual([[], [id]]);

  const { events, pos } = await conversation.turn(`dingo ${stack.script([{ text: "egret" }])}`);
  const fork = await conversation.mutate("forkConversation", `pos: ${pos}`);
  await conversation.mutate("rewindConversation", `pos: ${events[0].pos} files: false`);
  expect([await found("dingo"), await found("egret")]).toEqual([[fork.id], [fork.id]]);
  expect(await found("badger")).toEqual([id, fork.id]);
  await conversation.mutate("deleteConversation", "", "");
  expect(await found("badger")).toEqual([fork.id]);
});
