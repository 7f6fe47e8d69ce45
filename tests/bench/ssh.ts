import { existsSync } from "node:fs";
import { startSshd } from "../support/sshd.ts";
import { startStack } from "../support/stack.ts";
import { median, medianTime, report, timed } from "./measure.ts";

export async function run() {
  if (!existsSync("/usr/sbin/sshd")) return console.log("  Skipped: /usr/sbin/sshd is not installed.");
  const stack = await startStack({ probe: false });
  try {
    const sshd = await startSshd(stack);
    const { root } = stack.repository({ "README.md": "# Sample\n" });
    const turn = async () => {
      const args = ["coding", "--ssh", "remote", "--workspace", root, "--prompt", stack.script([{ text: "Done." }])];
      const { code, stderr } = await stack.client(args, { env: sshd.env }).exited;
      if (code !== 0) throw new Error(stderr);
    };
    report("A whole --prompt run: pack, install and start the probe", await timed(turn), "ms");
    report("Installed host, probe running (target 1,500)", await medianTime(5, turn), "ms");
    const cold = [];
    while (cold.length < 5) {
      await sshd.stopProbes();
      cold.push(await timed(turn));
    }
    report("Installed host, probe stopped (target 1,500)", median(cold), "ms");
  } finally {
    await stack.close();
  }
}
