import { spawn } from "node:child_process";
import { pacer } from "../pace.ts";
import { ToolError } from "../tool.ts";

const ALWAYS = ["--no-config", "--hidden", "--null", "--no-messages", "--no-ignore-messages", "--color=never"];

/** Yields ripgrep's output, split at the byte `separator`. Leaving the loop early stops the process. */
export async function* ripgrep(
  args: string[],
  { cwd, separator, signal }: { cwd: string; separator: number; signal: AbortSignal },
): AsyncGenerator<Buffer[]> {
  if (args.some((arg) => arg.includes("\0"))) throw new ToolError("A search cannot contain a NUL character.");
  const { rgPath } = await import("@vscode/ripgrep");
  const child = spawn(rgPath, [...ALWAYS, ...args], { cwd, signal, stdio: ["ignore", "pipe", "pipe"] });
  let complaint = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    complaint += text;
  });
  const ended = new Promise<Error | number | null>((resolve) => child.on("error", resolve).on("close", resolve));
  try {
    const pace = pacer();
    let pending: Buffer[] = [];
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      const records: Buffer[] = [];
      let start = 0;
      for (let end = chunk.indexOf(separator); end >= 0; end = chunk.indexOf(separator, start)) {
        const piece = chunk.subarray(start, end);
        records.push(pending.length ? Buffer.concat([...pending, piece]) : piece);
        pending = [];
        start = end + 1;
      }
      if (start < chunk.length) pending.push(chunk.subarray(start));
      yield records;
      await pace();
    }
    const outcome = await ended;
    if (outcome instanceof Error) throw outcome;
    if (outcome === null) throw new ToolError("The search was killed before it finished.");
    // Status 2 without a message only means that some file could not be read.
    if (outcome === 2 && complaint) {
      throw new ToolError(`${complaint.trim().slice(0, 2000)}\nFix the pattern, or set literal to match plain text.`);
    }
  } finally {
    child.kill();
  }
}
