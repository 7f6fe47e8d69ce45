// The `workspaces` suite, with the probe on an SSH host and behind a reverse tunnel.
import { existsSync } from "node:fs";
import { startSshd } from "../support/sshd.ts";
import { openTerminal, STILL } from "../support/terminal.ts";
import * as workspaces from "./workspaces.ts";

/** An open TUI installs the probe and keeps its tunnel. */
async function attach(stack) {
  const sshd = await startSshd(stack);
  const args = ["coding", "--ssh", "remote", "--workspace", stack.folder({}).root];
  await openTerminal(stack, args, { env: { ...STILL.env, ...sshd.env } }).waitFor("scripted ·", 60_000);
  const { outposts } = await stack.gql("{ outposts { instanceId ssh { destination } } }");
  const { instanceId } = outposts.find(({ ssh }) => ssh);
  return { probe: { instanceId, pid: sshd.probes()[0] }, clientEnv: sshd.env };
}

export async function run() {
  if (!existsSync("/usr/sbin/sshd")) return console.log("  Skipped: /usr/sbin/sshd is not installed.");
  await workspaces.run(attach);
}
