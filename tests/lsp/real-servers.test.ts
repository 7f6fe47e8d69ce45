import { expect, it, vi } from "vitest";
import { BIN, languageOutpost } from "./support.ts";

vi.stubEnv("PATH", `${BIN}:${process.env.PATH}`);
vi.stubEnv("ANIMA_LANGUAGE_SERVERS", "");

it("works with typescript-language-server", async () => {
  const lib = "\uFEFF/* 😀é */ export function größe(n: number) {\r\n  return n;\r\n}\r\nconst old: string = 1;\r\n";
  const use = 'import { größe } from "./lib";\n"\u2028";\nconst s = "😀😀 größe"; größe(1);\n';
  const { say, patch, read, write } = languageOutpost({
    "tsconfig.json": '{ "compilerOptions": { "strict": true, "lib": ["es5"], "types": [] } }',
    "lib.ts": lib,
    "a b#/use.ts": use.replace("./", "../"),
    ".aws/key.ts": 'export const KEY = "hunter2";\n',
    "keys.ts": 'import { KEY } from "./.aws/key";\nKEY;\n',
  });
  const path = "a b#/use.ts";
  const at = { path, line: 3, symbol: "größe", occurrence: 2 };
  expect(await patch(path, "(1)", '("x")')).toBe(
    `New problems (typescript):\n${path}:3:29: error: Argument of type 'string' is not assignable to parameter of type 'number'. (2345)`,
  );
  expect(await patch(path, '("x")', "(1)")).toBe("");
  expect(await patch("lib.ts", "  return n;", "  // Moves the old error.\n  return n;")).toBe("");
  expect(await say("lsp_diagnostics", { path: "lib.ts" })).toMatch(/^lib.ts:5:7: error: Type 'number'.*$/);
  expect(await patch("lib.ts", "n: number", "n: string")).toMatch(/^New.*\na b#\/use.ts:3:29: error.*$/);
  await patch("lib.ts", "n: string", "n: number");

  expect(await say("lsp_definition", at)).toBe("lib.ts:1:/* 😀é */ export function größe(n: number) {");
  expect(await say("lsp_hover", at)).toContain("größe(n: number): number");
  expect(await say("lsp_outline", { path: "lib.ts" })).toBe("1-4 function größe\n5 constant old");
  expect(await say("lsp_symbols", { query: "größ" })).toContain("lib.ts:1:function größe");
  expect(await say("lsp_hover", { ...at, line: 2 })).toContain("Nearest lines with it: 1, 3.");
  for (const tool of ["lsp_hover", "lsp_definition"]) {
    expect(await say(tool, { path: "keys.ts", line: 2, symbol: "KEY" })).toMatch(/^(?!.*hunter2).*hold secrets/s);
  }

  // As a command would.
  write("later.ts", 'import { größe } from "./lib";\ngröße(2);\n');
  write("lib.ts", read("lib.ts").replace("const old: string = 1;", "größe(3);"));
  expect(await say("lsp_diagnostics", { path: "lib.ts" })).toBe("No errors or warnings.");
  expect((await say("lsp_references", at)).match(/^[^:]+:\d+/gm)).toEqual([
    `${path}:1`,
    `${path}:3`,
    "later.ts:1",
    "later.ts:2",
    "lib.ts:1",
    "lib.ts:5",
  ]);

  expect(await say("lsp_rename", { ...at, occurrence: undefined, new_name: "x" })).toContain("`occurrence`");
  const before = read("lib.ts");
  const renamed = await say("lsp_rename", { path: "lib.ts", line: 1, symbol: "größe", new_name: "大小" });
  expect(renamed).toMatch(/^Renamed größe to 大小 in 3 files:.*remains in a b#\/use.ts\.[^\n]*$/s);
  expect(read("lib.ts")).toBe(before.replaceAll("größe", "大小"));
  expect(read(path)).toBe('import { 大小 } from "../lib";\n"\u2028";\nconst s = "😀😀 größe"; 大小(1);\n');

  const created = await say("file_write", { path: "new/c.ts", content: "export const f = (a) => a;\n" });
  expect(created).toContain("new/c.ts:1:19: error: Parameter 'a' implicitly");
});

it("works with pyright", async () => {
  const { say, patch, read, write } = languageOutpost({
    "lib.py":
      "\uFEFFdef größe(n: int):\r\n    local = n\r\n    return local\r\n\r\nclass Box:\r\n    def open(self): ...\r\n",
    "use.py": 'from lib import größe\nold: str = 1\ns = "😀😀"; größe(1)\n',
  });
  const at = { path: "use.py", line: 3, symbol: "größe" };
  expect(await patch("use.py", "(1)", '("x")')).toMatch(/^New problems \(python\):\nuse.py:3:17: error: Argument.*$/);
  expect(await patch("use.py", '("x")', "(1)")).toBe("");
  expect(await patch("lib.py", "n: int", "n: str")).toMatch(/^New.*\nuse.py:3:17: error.*$/);
  expect(await say("lsp_definition", at)).toBe("lib.py:1:def größe(n: str):");
  expect(await say("lsp_hover", at)).toContain("def größe(n: str) -> str");
  expect(await say("lsp_outline", { path: "lib.py" })).toBe("1-3 function größe\n5-6 class Box\n  6 method open");
  expect(await say("lsp_symbols", { query: "box" })).toBe("lib.py:5:class Box");

  write("lib.py", read("lib.py").replace("n: str", "n: int"));
  write("later.py", "import lib\nlib.größe(2)\n");
  expect(await say("lsp_diagnostics", { path: "use.py" })).toMatch(/^use.py:2:12: error.*$/);
  expect(await say("lsp_references", { path: "later.py", line: 2, symbol: "lib.größe" })).toMatch(
    /^later.py:2:.*\nlib.py:1:.*\nuse.py:1:.*\nuse.py:3:.*$/,
  );
  const before = read("lib.py");
  expect(await say("lsp_rename", { ...at, new_name: "size" })).toMatch(/^Renamed größe to size in 3 files:[^[]*$/);
  expect(read("lib.py")).toBe(before.replace("größe", "size"));
  expect(read("use.py")).toBe('from lib import size\nold: str = 1\ns = "😀😀"; size(1)\n');

  write("extra.py", "def two(): return 2\n");
  expect(await patch("later.py", "import lib", "import lib, extra\nextra.two()")).toBe("");
});
