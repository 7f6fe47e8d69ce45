// biome-ignore-all lint/suspicious/noTemplateCurlyInString: MCP files spell their variables so
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { configuredServers } from "./config.ts";
import { prepare } from "./prepare.ts";
import { aliasOf } from "./tools.ts";

function read(files) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "anima-mcp-")));
  const [root, home] = [join(base, "repo"), join(base, "anima")];
  vi.stubEnv("HOME", base);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(base, { recursive: true });
  });
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name.replace("~", ".."));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  }
  const { servers, problems } = configuredServers(root, home);
  const prepared = () => prepare(servers[0].launch, root, home, new Map());
  return { root, problems, infos: servers.map(({ info }) => info), prepared };
}

it("reads every wrapper in order, and a broken file hides no other", () => {
  const { infos, problems } = read({
    ".agents/mcp.json": "{ broken",
    ".mcp.json": { a: { command: ["run", "it"], type: "local" } },
    ".vscode/mcp.json": '\uFEFF{"servers": {\r\n// note\r\n"b": {"command": "x", "args": ["d/**/*.js",]},}}',
    ".cursor/mcp.json": { mcpServers: { a: { command: "loses" }, c: { serverUrl: "https://u:p@h.test/?k=v" } } },
    "~/.agents/mcp.json": { mcpServers: { b: { command: "loses" }, d: { transport: "SSE", url: "http://h.test" } } },
  });
  expect(infos.map(({ name, transport, summary, scope }) => [name, transport, summary, scope])).toEqual([
    ["a", "stdio", "run it", "project"],
    ["b", "stdio", "x d/**/*.js", "project"],
    ["c", "http", "https://…@h.test/?k=…", "project"],
    ["d", "sse", "http://h.test", "user"],
  ]);
  expect(problems).toMatchObject([{ path: ".agents/mcp.json" }]);
});

it.each([
  [{ type: "ws", url: "ws://h.test" }, "not supported"],
  [{ url: "unix:///s" }, "Only http"],
  [{ command: "x", disabled: true }, "disabled"],
  [{ command: "x", enabled: false }, "disabled"],
  [{ command: "x", args: "y" }, "args"],
  [{ command: "${NOT_SET_ANYWHERE}" }, "${NOT_SET_ANYWHERE}"],
  [{ url: "http://h.test", headers: { a: "${ANIMA_TOKEN}" } }, "${ANIMA_TOKEN}"],
])("lists %j with its reason", (server, reason) => {
  vi.stubEnv("ANIMA_TOKEN", "secret");
  expect(read({ ".mcp.json": { server } }).infos[0].problem).toContain(reason);
});

it("expands every syntax once, and layers the environment", () => {
  vi.stubEnv("ONE", "${TWO}");
  vi.stubEnv("GONE", "1");
  const args = ["${ONE}", "${env:ONE}", "${NOPE:-d}", "${NOPE:-}", "${workspaceFolderBasename}${/}"];
  const server = { command: "x", args, cwd: "sub", envFile: "${workspaceFolder}/.env", env: { B: 3, GONE: null } };
  const { root, prepared } = read({ ".mcp.json": { server }, ".env": "\uFEFFA=1\r\nB=2\r\n" });
  expect(prepared()).toMatchObject({
    command: ["x", "${TWO}", "${TWO}", "d", "", "repo/"],
    cwd: join(root, "sub"),
    env: { A: "1", B: "3" },
  });
  expect(prepared().env).not.toHaveProperty("GONE");
});

it("hashes the meaning of a definition, not its layout", () => {
  const servers = [{ A: "1", B: "2" }, { B: "2", A: "1" }, { A: "1" }].map((env) => ({ command: "x", env }));
  const [a, b, c] = read({ ".mcp.json": { ...servers } }).infos.map(({ definitionHash }) => definitionHash);
  expect([a === b, a === c]).toEqual([true, false]);
});

it("M3: gives tools of servers with clashing names different aliases", () => {
  const servers = ["a", "a_b", "a.b"];
  const aliases = [
    ["a", "b_c"],
    ["a_b", "c"],
    ["a.b", "c"],
  ].map(([server, tool]) => aliasOf(server, tool, servers, [tool]));
  expect([new Set(aliases).size, aliases[1]]).toEqual([3, "mcp_a_b_c"]);
});
