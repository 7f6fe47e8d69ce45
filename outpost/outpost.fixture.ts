import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { ToolCall } from "../domain/outpost/protocol.ts";
import { Outpost } from "./outpost.ts";
import type { ToolContext } from "./tool.ts";

type Overrides = Partial<ToolCall & Pick<ToolContext, "signal" | "onOutput">>;

/** A real outpost with one empty workspace, both gone after the test. */
export function testOutpost({ limited = false } = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "anima-outpost-")));
  const [home, root, scratch] = [join(folder, "home"), join(folder, "work"), join(folder, "scratch")];
  for (const path of [home, root]) mkdirSync(path);
  const outpost = new Outpost({ home, roots: limited ? [root] : [], scratch });
  onTestFinished(async () => {
    await outpost.close();
    rmSync(folder, { recursive: true, force: true });
  });
  const call = (name: string, args: unknown, overrides: Overrides = {}) => {
    const { signal = new AbortController().signal, onOutput = () => {}, ...rest } = overrides;
    const base = { conversationId: "c1", workspaceRoot: root, name, args, mode: "auto" as const, approved: [] };
    return outpost.run({ ...base, ...rest }, { signal, onOutput });
  };
  return { folder, home, root, scratch, outpost, call };
}
