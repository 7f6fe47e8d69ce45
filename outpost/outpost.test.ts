import { existsSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, it } from "vitest";
import { testOutpost } from "./outpost.fixture.ts";

it("S8 names a workspace folder that has gone", async () => {
  const { call, root } = testOutpost();
  renameSync(root, `${root}2`);
  expect(await call("file_list", {})).toMatchObject({ ok: false, output: expect.stringContaining(`${root} does not`) });
});

it("keeps workspaces inside --root, through links too", async () => {
  const { outpost, call, root, folder } = testOutpost({ limited: true });
  mkdirSync(`${root}-other`);
  symlinkSync(folder, `${root}/up`);
  for (const outside of [`${root}-other`, `${root}/up`]) {
    expect(await outpost.answer("openWorkspace", { root: outside })).toMatchObject({ code: "FORBIDDEN" });
    expect((await call("file_list", {}, { workspaceRoot: outside })).output).toContain("--root");
  }
  expect((await outpost.answer("openWorkspace", { root })).value).toMatchObject({ root, shell: "bash" });
});

it("refuses edits in plan mode", async () => {
  const { call, root } = testOutpost();
  expect((await call("file_write", { path: "x", content: "" }, { mode: "plan" })).output).toContain("plan mode");
  expect(existsSync(`${root}/x`)).toBe(false);
  expect((await call("terminal_process", { action: "list" }, { mode: "plan" })).ok).toBe(true);
});

it("explains bad calls and requests", async () => {
  const { call, outpost, root } = testOutpost();
  expect((await call("terminal_run", { command: 1 })).output).toContain("Invalid arguments");
  expect((await call("ask_user", {})).output).toContain("no tool named");
  expect(await outpost.answer("toString", {})).toMatchObject({ code: "BAD_INPUT" });
  const exec = { workspaceRoot: root, name: "terminal_run", args: { command: "true" }, mode: "auto" };
  expect(await outpost.answer("exec", exec)).toMatchObject({ code: "FORBIDDEN" });
});

it("asks before reading a secret", async () => {
  const { call, root } = testOutpost();
  writeFileSync(`${root}/.env`, "A=1");
  const { needsApproval } = await call("file_read", { path: ".env" }, { mode: "ask" });
  const approved = [needsApproval.subject];
  expect((await call("file_read", { path: ".env" }, { mode: "ask", approved })).output).toContain("A=1");
});
