import { readFileSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import { homeTest } from "../sandbox.ts";
import { commandEnvironment } from "../terminal/shell.ts";
import { expandHome } from "../workspace.ts";
import type { Launch } from "./definition.ts";
import { Secrets } from "./secrets.ts";
import { expand } from "./variables.ts";

const ENV_FILE_BYTES = 1024 * 1024;

function readEnvFile(path: string, home: string): Record<string, string> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size > ENV_FILE_BYTES || homeTest({ home })(realpathSync(path))) {
    throw new Error("Its `envFile` is missing, is not a file of at most 1 MiB, or is in Anima's own folder.");
  }
  return parseEnv(new TextDecoder().decode(readFileSync(path))) as Record<string, string>;
}

/** A definition as it is run: `env` is the whole environment, and `cwd` is absolute. Only for a trusted one. */
export function prepare(written: Launch, root: string, home: string, answers: ReadonlyMap<string, string>) {
  const { launch, values } = expand(written, root, answers);
  const place = (path: string) => resolve(root, expandHome(path));
  const fromFile = launch.envFile ? readEnvFile(place(launch.envFile), home) : {};
  const cwd = place(launch.cwd);
  const set = (map: Record<string, string | null | undefined>) =>
    Object.entries(map).filter((entry): entry is [string, string] => typeof entry[1] === "string");
  const env = Object.fromEntries(set({ ...commandEnvironment(), PWD: cwd, ...fromFile, ...launch.env }));
  return {
    command: launch.command.map(expandHome),
    cwd,
    env,
    url: launch.url,
    headers: launch.headers,
    secrets: new Secrets([...set(fromFile), ...values], [...set(launch.env), ...set(launch.headers)]),
  };
}

export type Prepared = ReturnType<typeof prepare>;
