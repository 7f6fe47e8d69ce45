import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { workspace } from "./files/workspace.fixture.ts";
import { resolvePath } from "./sandbox.ts";
import { ApprovalNeeded } from "./tool.ts";

it("P4 checks and shows the real path behind a link, dangling or not", async () => {
  const w = workspace({ "../elsewhere/x": "needle", "../repo2/x": "", f: "" });
  symlinkSync("../elsewhere", w.at("vendor"));
  symlinkSync("vendor/../new", w.at("dangling"));
  symlinkSync("loop", w.at("loop"));
  const real = (path) => join(w.outside, path);
  await expect(w.run("file_read", { path: "vendor/x" })).rejects.toThrow(real("elsewhere/x"));
  await expect(w.run("file_write", { path: "vendor/a/b", content: "" })).rejects.toThrow(real("elsewhere/a/b"));
  await expect(w.run("file_write", { path: "dangling", content: "" })).rejects.toThrow(real("new"));
  await expect(w.run("file_move", { path: "f", to: "vendor/f" })).rejects.toThrow("outside");
  await expect(w.run("file_read", { path: "../repo2/x" })).rejects.toThrow("outside");
  await expect(w.run("file_read", { path: "loop" })).rejects.toThrow("loop of");
  await expect(w.run("file_search", { pattern: "needle", glob: "vendor/x" })).rejects.toThrow("outside");
  expect(await w.output("file_search", { pattern: "needle" })).toContain("No matches");
  expect(existsSync(real("new"))).toBe(false);
  expect(resolvePath(w.context, w.at("a/../f"), "read")).toEqual({ absolute: w.at("f"), relative: "f" });
});

it("never reaches a home that lies in the workspace", async () => {
  const w = workspace({ "data/home/token": "needle", ".anima/project.json": "{}" });
  Object.assign(w.context, { home: w.at("data/home"), mode: "auto" });
  symlinkSync("data/home", w.at("link"));
  for (const path of ["data/home/token", "link/token", "DATA/Home/token"]) {
    await expect(w.run("file_read", { path })).rejects.toThrow("Anima's own");
  }
  await expect(w.run("file_move", { path: "data", to: "moved" })).rejects.toThrow("Anima's own");
  expect(await w.output("file_search", { pattern: "needle", glob: "**" })).toContain("No matches");
  expect(await w.output("file_list", {})).not.toContain("home");
  expect(await w.output("file_read", { path: ".anima/project.json" })).toBe("1\t{}");
});

it.each([".env", "app/.ENV.local", ".ssh/config", "id_ed25519", "tls.KEY", ".aws/credentials", ".npmrc"])(
  "asks before anything shows %s, and never searches it",
  async (path) => {
    const w = workspace({ [path]: "needle" });
    symlinkSync(path, w.at("alias"));
    const asked = { subject: w.at(path) };
    await expect(w.run("file_read", { path: "alias" })).rejects.toMatchObject(asked);
    await expect(w.patch("alias", "needl ", "x")).rejects.toMatchObject(asked);
    await expect(w.run("file_write", { path, content: "" })).rejects.toMatchObject(asked);
    await expect(w.run("file_move", { path, to: "plain" })).rejects.toMatchObject(asked);
    await expect(w.run("file_move", { path })).rejects.toMatchObject(asked);
    for (const scope of [{}, { glob: "*" }, { glob: path }, { path }, { path: "alias" }, { output_mode: "count" }]) {
      const output = await w.output("file_search", { pattern: "needle", ...scope });
      expect(output).toBe(await w.output("file_search", { pattern: "absent", ...scope }));
      expect(output).toContain("secrets");
    }
    expect(await w.output("file_read", { path }, { approved: [asked.subject] })).toBe("1\tneedle");
    expect(await w.output("file_read", { path }, { mode: "auto" })).toBe("1\tneedle");
  },
);

it.each([".env.example", "id_rsa.pub", "src/credentials.ts", ".gitignore", ".github/ci.yml", ".env/lib/site.py"])(
  "treats %s as an ordinary file",
  (path) => expect(resolvePath(workspace().context, path, "write").relative).toBe(path),
);

it.each([".git/hooks/pre-commit", "sub/.GIT/config", ".bashrc", ".envrc"])("asks before writing %s", async (path) => {
  const w = workspace({ f: "" });
  symlinkSync(path, w.at("AGENTS.md"));
  await expect(w.run("agents_md_write", { content: "x" })).rejects.toMatchObject({ subject: w.at(path) });
  await expect(w.run("file_move", { path: "f", to: path })).rejects.toBeInstanceOf(ApprovalNeeded);
  expect(existsSync(w.at(path))).toBe(false);
});

it("asks before a folder's move changes what its files are", async () => {
  const w = workspace({ ".kube/config": "", "plain/tasks.json": "" });
  await expect(w.run("file_move", { path: ".kube", to: "k" })).rejects.toBeInstanceOf(ApprovalNeeded);
  await expect(w.run("file_move", { path: "plain", to: ".vscode" })).rejects.toBeInstanceOf(ApprovalNeeded);
});
