import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

const SECRET =
  /^(ANIMA_.*|ANTHROPIC_AUTH_TOKEN|(ANTHROPIC|OPENAI|GOOGLE|GOOGLE_GENERATIVE_AI|GEMINI|DEEPSEEK|OPENROUTER)_API_KEY)$/;

export const UNPAGED = { PAGER: "cat", GIT_PAGER: "cat" };

/** Nobody is there to page, edit or answer a prompt, so each of them ends at once. */
const UNATTENDED = {
  TERM: "dumb",
  ...UNPAGED,
  EDITOR: "false",
  VISUAL: "false",
  GIT_EDITOR: "false",
  GIT_TERMINAL_PROMPT: "0",
  SSH_ASKPASS_REQUIRE: "never",
};

/** The user's environment, for any process that an outpost starts. */
export const userEnvironment = (): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !SECRET.test(name)));

export const commandEnvironment = (): NodeJS.ProcessEnv => ({ ...userEnvironment(), ...UNATTENDED });

const folders = (path = ""): string[] => path.split(delimiter).filter(Boolean);

export interface Shell {
  name: string;
  path: string;
  /** What comes before the command line. */
  args: string[];
}

export function findShell(): Shell {
  const bash = [...folders(process.env.PATH), "/bin"]
    .map((folder) => join(folder, "bash"))
    .find((path) => isAbsolute(path) && existsSync(path));
  // Without --norc, bash reads ~/.bashrc when its stdin is a socket or it seems to be started by sshd.
  return bash ? { name: "bash", path: bash, args: ["--norc", "-c"] } : { name: "sh", path: "/bin/sh", args: ["-c"] };
}

/** The PATH that the user's login shell sets up, then the rest of the present one. `undefined` if that shell fails. */
export function loginPath(): string | undefined {
  // Interactive too, because version managers such as nvm are usually loaded only then.
  const { stdout } = spawnSync(process.env.SHELL || "/bin/sh", ["-i", "-l", "-c", "echo; /usr/bin/env"], {
    env: commandEnvironment(),
    stdio: ["ignore", "pipe", "ignore"],
    encoding: "utf8",
    timeout: 5000,
    killSignal: "SIGKILL",
  });
  const path = [...(stdout ?? "").matchAll(/^PATH=(.*)$/gm)].at(-1)?.[1];
  return path ? [...new Set([...folders(path), ...folders(process.env.PATH)])].join(delimiter) : undefined;
}
