import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { freePort } from "./ports.ts";
import { probesOf, stopProbes } from "./processes.ts";

/** For states that announce themselves with no event, such as the end of a process that is not a child. */
export async function eventually(check) {
  for (;;) {
    const value = await check();
    if (value) return value;
    await pause(20);
  }
}

export function makeKey(path) {
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path]);
  return readFileSync(`${path}.pub`, "utf8").trim();
}

/**
 * A real sshd on loopback, closed with the sandbox, whose sessions get a HOME of their own and a PATH without Node.
 * A client run with `env` knows it as `remote`. `config` holds lines for the server, and `remoteEnv` its variables.
 */
export async function startSshd(sandbox, { sshd = "/usr/sbin/sshd", name = "sshd", config = "", remoteEnv = {} } = {}) {
  const folder = join(sandbox.root, name);
  const at = (file) => join(folder, file);
  const [home, remoteBin, clientBin] = ["home", "remote-bin", "client-bin"].map(at);
  for (const path of [home, remoteBin, clientBin]) mkdirSync(path, { recursive: true });
  for (const program of readdirSync("/usr/bin")) {
    if (!/^(node|nodejs|npm|npx|rg|cc|gcc|c\+\+|g\+\+)$/.test(program)) {
      symlinkSync(join("/usr/bin", program), join(remoteBin, program));
    }
  }
  const hostKey = makeKey(at("host_key"));
  makeKey(at("id"));
  const port = await freePort();
  const variables = { HOME: home, PATH: remoteBin, SHELL: at("login-shell"), ...remoteEnv };
  // The machine's own profile would put its Node back on the PATH.
  writeFileSync(at("login-shell"), '#!/bin/sh\nshift 2\nexec /bin/sh "$@"\n', { mode: 0o755 });
  const settings = [
    config,
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${at("host_key")}`,
    `AuthorizedKeysFile ${at("id.pub")}`,
    "PidFile none\nStrictModes no\nUsePAM no\nPermitUserRC no\nPasswordAuthentication no\nKbdInteractiveAuthentication no",
    `SetEnv ${Object.entries(variables)
      .map(([key, value]) => `"${key}=${value}"`)
      .join(" ")}`,
  ];
  writeFileSync(at("sshd_config"), `${settings.join("\n")}\n`);
  // Run by root, sshd needs this empty folder, which its service would otherwise make.
  if (process.getuid() === 0) mkdirSync("/run/sshd", { recursive: true });
  const child = spawn(sshd, ["-D", "-e", "-f", at("sshd_config")], { env: {}, stdio: ["ignore", "ignore", "pipe"] });

  const user = userInfo().username;
  const server = {
    folder,
    home,
    port,
    user,
    hostKey,
    remoteBin,
    identity: at("id"),
    knownHosts: at("known_hosts"),
    log: "",
    /** OpenSSH ignores $HOME, so a wrapper gives it its config. */
    env: { PATH: `${clientBin}:${dirname(process.execPath)}:${process.env.PATH}` },
    /** Puts lines before the client's usual config. */
    configure(lines = "") {
      const usual = `Host remote\nHostName 127.0.0.1\nPort ${port}\nUser ${user}\nIdentityFile ${at("id")}
Host *\nIdentityFile ${at("no_id")}\nIdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile ${at("known_hosts")}
GlobalKnownHostsFile /dev/null\nUpdateHostKeys no\n`;
      writeFileSync(at("ssh_config"), `${lines}\n${usual}`);
    },
    trust: (onPort = port, key = hostKey) =>
      writeFileSync(at("known_hosts"), `[127.0.0.1]:${onPort} ${key}\n`, { flag: "a" }),
    probes: () => probesOf(join(home, ".anima")),
    stopProbes: () => stopProbes(join(home, ".anima")),
  };
  server.configure();
  server.trust();
  const ssh = execFileSync("sh", ["-c", "command -v ssh"], { encoding: "utf8" }).trim();
  writeFileSync(join(clientBin, "ssh"), `#!/bin/sh\nexec ${ssh} -F ${at("ssh_config")} "$@"\n`, { mode: 0o755 });
  sandbox.onClose(async () => {
    child.kill();
    await server.stopProbes();
  });
  await new Promise((listening, failed) => {
    child.on("error", failed).on("exit", () => failed(new Error(`sshd ended: ${server.log}`)));
    child.stderr.on("data", (text) => {
      server.log += text;
      if (server.log.includes("Server listening")) listening();
    });
  });
  return server;
}
