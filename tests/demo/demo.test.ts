import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { cleanEnv } from "../support/processes.ts";
import { startDemo } from "./demo.ts";
import { LABEL } from "./stories.ts";

it("seeds stories that really happen, then gives a labelled tour", async () => {
  const { stack, repository, conversations } = await startDemo();
  onTestFinished(stack.close);
  const { fix, approval, plan } = conversations;
  const runs = JSON.stringify(fix.all("ToolCallCompleted")).match(/fail \d/g);
  expect([...new Set(runs)]).toEqual(["fail 1", "fail 0"]);
  expect(repository.git("status", "--short")).toBe(" M src/cart.js\n");
  expect(await approval.get("status")).toEqual({ status: "AWAITING_APPROVAL" });
  expect(await plan.get("mode title")).toEqual({ mode: "PLAN", title: "Plan expiring coupons" });
  expect((await plan.turn("Hello")).results).toHaveLength(2);
  expect(JSON.stringify((await plan.items()).slice(-2))).toContain(LABEL);
});

it("starts on the port asked for, and leaves nothing after Ctrl+C", async () => {
  const folder = mkdtempSync(join(tmpdir(), "anima-demo-"));
  const free = createServer().listen(0, "127.0.0.1");
  await once(free, "listening");
  const { port } = free.address();
  await once(free.close(), "close");
  const child = spawn(process.execPath, [join(import.meta.dirname, "start.mjs"), "--no-open", "--port", port], {
    env: cleanEnv(folder, { TMPDIR: folder, ANIMA_TEST_BUILD: process.env.ANIMA_TEST_BUILD }),
    stdio: ["ignore", "pipe", "inherit"],
    detached: true,
  });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill();
    await exited;
    rmSync(folder, { recursive: true });
  });
  let output = "";
  for await (const piece of child.stdout) {
    output += piece;
    if (output.includes("Ctrl+C")) break;
  }
  expect(output).toContain("scripted");
  const response = await fetch(`http://127.0.0.1:${port}/graphql`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${/#token=(\S+)/.exec(output)[1]}` },
    body: JSON.stringify({ query: "{ conversations { id } }" }),
  });
  expect((await response.json()).data.conversations).toHaveLength(3);
  // A terminal signals the whole group.
  process.kill(-child.pid, "SIGINT");
  expect(await exited).toEqual([0, null]);
  expect(readdirSync(folder).filter((name) => name.startsWith("anima-"))).toEqual([]);
});
