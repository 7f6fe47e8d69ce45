import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import * as contracts from "../../domain/tools/files.ts";
import { toolResult } from "../../domain/tools/result.ts";
import type { ToolContext } from "../tool.ts";
import { fileTools } from "./index.ts";

/** A temporary workspace with these files, which lasts for one test. */
export function workspace(files: Record<string, string | Buffer> = {}) {
  const outside = realpathSync(mkdtempSync(join(tmpdir(), "anima-files-")));
  onTestFinished(() => rmSync(outside, { recursive: true }));
  const root = join(outside, "repo");
  mkdirSync(root);
  const at = (path: string) => join(root, path);
  const put = (path: string, content: string | Buffer) => {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), content);
  };
  for (const [path, content] of Object.entries(files)) put(path, content);
  const context: ToolContext = {
    root,
    home: join(outside, "home"),
    mode: "ask",
    approved: [],
    conversationId: "c1",
    signal: new AbortController().signal,
    onOutput() {},
  };
  const run = async (name: keyof typeof fileTools, args: object, overrides: Partial<ToolContext> = {}) => {
    const contract = Object.values(contracts).find((each) => each.name === name);
    return toolResult.parse(await fileTools[name](contract?.input.parse(args) as never, { ...context, ...overrides }));
  };
  return {
    outside,
    context,
    at,
    put,
    run,
    bytes: (path: string) => readFileSync(at(path)),
    text: (path: string) => readFileSync(at(path), "utf8"),
    output: async (...call: Parameters<typeof run>) => (await run(...call)).output,
    browse: async (name: keyof typeof fileTools, args: object) =>
      (await run(name, args, { conversationId: undefined })).data,
    patch: (path: string, old_string: string, new_string: string, replace_all = false) =>
      run("file_patch", { path, old_string, new_string, replace_all }),
  };
}
