import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, it } from "vitest";
import { binary } from "../support/build.ts";
import { textOf } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";

let stack;
beforeAll(async () => {
  stack = await startStack();
  stack.model.fallback = ({ body }) => ({ text: `<${textOf(body.messages.at(-1))}>` });
});
afterAll(() => stack.close());

const run = (args, input) => stack.client(["coding", ...args], { input }).exited;

it("points to --prompt without a terminal", async () => {
  expect(await run([])).toMatchObject({ code: 1, stderr: expect.stringContaining("--prompt") });
});

it("adds piped input to the prompt, or takes it alone", async () => {
  expect((await run(["--prompt", "review"], "a diff")).stdout).toContain("review\n\na diff>");
  expect((await run(["--prompt", "--mode", "auto"], "alone")).stdout).toContain("alone>");
  expect((await run(["--prompt", "closed"])).stdout).toContain("closed>");
  expect((await run(["--prompt"])).stderr).toContain("The prompt is empty.");
});

it("does not wait on an input that stays open and silent", async () => {
  const env = stack.envOf("laptop", { ANIMA_HABITAT_URL: stack.url, ANIMA_TOKEN: stack.token });
  const args = [binary("anima-client"), "coding", "--prompt", "idle"];
  expect((await promisify(execFile)(process.execPath, args, { env, cwd: stack.root })).stdout).toContain("idle>");
});
