import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { AnimaError, hasCode } from "../../domain/errors.ts";
import { explainFailure, UnknownHostKey } from "./failures.ts";
import { keepTail, markedLines } from "./marked-lines.ts";
import type { Ask, SshCommand, SshSession, SshTarget } from "./transport.ts";

const options = (...settings: string[]): string[] => settings.flatMap((setting) => ["-o", setting]);

/** What a config may set up for a person's own shell, and would break or repeat here. */
const NO_SHELL_COMFORTS = ["-T", ...options("RemoteCommand=none", "ClearAllForwardings=yes", "PermitLocalCommand=no")];
const PATIENCE = options("ConnectTimeout=15", "ServerAliveInterval=5", "ServerAliveCountMax=3");

/** Says yes only to the very question that the user has accepted. It notes any other, and never gives a secret. */
const ASKPASS = `#!/bin/sh
cd "$(dirname "$0")" || exit 1
case "$1" in *"(yes/no"*) ;; *) exit 1 ;; esac
if [ "$1" = "$(cat accepted 2>/dev/null)" ]; then echo yes; else printf %s "$1" > asked; echo no; fi
`;

/** Detached, so that no jump host prompts on the terminal and Ctrl-C leaves the tunnel up to carry the cancel. */
function ssh(args: string[], env: NodeJS.ProcessEnv = {}): SshCommand & { child: ChildProcessWithoutNullStreams } {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("ANIMA_"));
  const child = spawn("ssh", args, {
    detached: true,
    env: { ...Object.fromEntries(inherited), SSH_ASKPASS_REQUIRE: "never", ...env },
  });
  child.stdin.on("error", () => {});
  const exited = new Promise<number | null>((resolve) => child.on("exit", resolve).on("error", () => resolve(null)));
  return { child, stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, exited };
}

/** The master runs a shell that reads from this process, so the connection ends with it, however it ends. */
async function connect(target: SshTarget, folder: string, confirming: boolean, signal: AbortSignal) {
  signal.throwIfAborted();
  const { destination, port, identity } = target;
  const control = ["-S", join(folder, "control").replaceAll("%", "%%")];
  const master = ssh(
    [
      ...["-M", ...control, ...options("ControlPersist=no"), ...NO_SHELL_COMFORTS, ...PATIENCE],
      ...(confirming ? options("BatchMode=no", "NumberOfPasswordPrompts=0") : options("BatchMode=yes")),
      ...options("LogLevel=INFO"),
      ...(port ? ["-p", String(port)] : []),
      ...(identity ? ["-i", identity] : []),
      ...["--", destination, "sh"],
    ],
    confirming ? { SSH_ASKPASS: join(folder, "askpass"), SSH_ASKPASS_REQUIRE: "force" } : {},
  );
  let missing = false;
  master.child.on("error", (error) => {
    missing = hasCode(error, "ENOENT");
  });
  const said = keepTail(master.stderr);
  const lines = markedLines(master.stdout);
  const end = () => master.child.kill();
  signal.addEventListener("abort", end);
  void master.exited.then(() => signal.removeEventListener("abort", end));
  master.stdin.write(`${lines.shellFunction}\nsay connected\n`);
  if ((await lines.next()) === undefined) {
    await master.exited;
    signal.throwIfAborted();
    if (missing) throw new AnimaError("NOT_FOUND", "SSH Remote needs OpenSSH, and there is no ssh on PATH.");
    throw explainFailure(target, await said());
  }

  let closing = false;
  const closed = master.exited.then(async () => {
    rmSync(folder, { recursive: true, force: true });
    return closing ? undefined : new Error(`The connection to ${destination} ended. ${await said()}`.trim());
  });
  // Without the master, ssh would quietly make a connection of its own.
  const shared = [...control, ...options("ControlMaster=no", "BatchMode=yes", "ProxyCommand=false")];
  return {
    closed,
    run: async (command) => ssh([...shared, ...NO_SHELL_COMFORTS, "--", destination, command]),
    async forward({ host, port }) {
      const route = `127.0.0.1:0:${host.includes(":") ? `[${host}]` : host}:${port}`;
      // With the user's config, this would also ask for the forwards listed there.
      const request = ssh(["-F", "/dev/null", ...shared, "-O", "forward", "-R", route, "--", "master"]);
      const [answer, problem] = await Promise.all([text(request.stdout), text(request.stderr)]);
      if (Number(answer) > 0) return Number(answer);
      throw new Error(problem.trim());
    },
    async close() {
      closing = true;
      end();
      await closed;
    },
  } satisfies SshSession;
}

/** One connection through the system's OpenSSH, which itself checks and records host keys, a jump host's too. */
export async function openOpenSsh(target: SshTarget, ask: Ask | undefined, signal: AbortSignal): Promise<SshSession> {
  // A socket's path holds about 100 bytes, of which ssh takes 17 for a temporary suffix.
  const folder = mkdtempSync(join(tmpdir().length > 55 ? "/tmp" : tmpdir(), "anima-ssh-"));
  const asked = join(folder, "asked");
  try {
    for (let confirming = false; ; confirming = true) {
      try {
        return await connect(target, folder, confirming, signal);
      } catch (error) {
        if (!(error instanceof UnknownHostKey) || !ask || (confirming && !existsSync(asked))) throw error;
      }
      if (confirming) {
        const question = readFileSync(asked, "utf8").replace(/\s*Are you sure you want to continue.*/s, "");
        if ((await ask({ kind: "host-key", text: question })) !== "yes") {
          throw new AnimaError("FORBIDDEN", `The host key of ${target.destination} was not accepted.`);
        }
        renameSync(asked, join(folder, "accepted"));
      } else writeFileSync(join(folder, "askpass"), ASKPASS, { mode: 0o700 });
    }
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
}
