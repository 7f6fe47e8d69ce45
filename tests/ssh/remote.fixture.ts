import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { openStorage } from "../../events/storage.ts";
import { databaseFile } from "../../habitat-api/config.ts";
import { binary } from "../support/build.ts";
import { eventually, startSshd } from "../support/sshd.ts";
import { startStack } from "../support/stack.ts";

export const run = (command) => ({ tools: [{ name: "terminal_run", args: { command } }] });

/** One Habitat id in 64 looks like an option on a command line. */
async function nameWithDash(home) {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const storage = await openStorage({ sqliteFile: databaseFile(home) });
  await storage.settings.set("habitat_id", `-T${crypto.randomUUID()}`);
  await storage.close();
}

/** A Habitat with no probe, an SSH host, and a repository there. */
export async function startRemote(sshdOptions = {}, stackOptions = {}) {
  const stack = await startStack({ probe: false, prepare: nameWithDash, ...stackOptions });
  onTestFinished(() => stack.close());
  // Packing takes seconds, so the whole run shares one pack.
  const packs = join(dirname(binary("anima-client")), "packs");
  for (const folder of [packs, stack.home("laptop")]) mkdirSync(folder, { recursive: true });
  symlinkSync(packs, join(stack.home("laptop"), "packs"));
  const sshd = await startSshd(stack, typeof sshdOptions === "function" ? sshdOptions(stack) : sshdOptions);
  const workspace = stack.repository({
    "src/app.ts": "export const answer = 42;\n",
    ".cursor/rules/tabs.mdc": "---\nalwaysApply: true\n---\nUse tabs.\n",
  });
  const start = (args, steps = [{ text: "done" }], env = {}) =>
    stack.client(["coding", ...args, "--mode", "auto", "--prompt", stack.script(steps)], {
      env: { ...sshd.env, ...env },
    });
  const place = ["--ssh", "remote", "--workspace", workspace.root];
  const probeFolder = () => join(sshd.home, ".anima/probes", readdirSync(join(sshd.home, ".anima/probes"))[0]);
  return {
    stack,
    sshd,
    workspace,
    place,
    start,
    probeFolder,
    turn: (steps, env) => start(place, steps, env).exited,
    /** A client that stays in mid-turn until `release`, and then takes the other steps. */
    async linger(steps = [{ text: "done" }]) {
      const { promise: released, resolve: release } = Promise.withResolvers();
      let waiting = false;
      const wait = () => {
        waiting = true;
        return released.then(() => steps[0]);
      };
      const client = start(place, [wait, ...steps.slice(1)]);
      await eventually(() => waiting || client.code !== undefined);
      if (!waiting) throw new Error(client.stderr);
      return Object.assign(client, { release });
    },
    routes() {
      const folder = join(probeFolder(), "routes");
      const names = readdirSync(folder).filter((name) => name.endsWith(".json"));
      return names.flatMap((name) => {
        try {
          return JSON.parse(readFileSync(join(folder, name), "utf8"));
        } catch {
          return [];
        }
      });
    },
    lastResult: () => stack.model.requests.at(-1).body.messages.findLast(({ role }) => role === "tool").content,
    outposts: async () => (await stack.gql("{ outposts { instanceId online ssh { destination } } }")).outposts,
    sshTokens: async () =>
      (await stack.gql("{ tokens { name role } }")).tokens.filter(({ name }) => /^ssh /.test(name)),
  };
}
