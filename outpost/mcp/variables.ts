import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { commandEnvironment } from "../terminal/shell.ts";
import type { Launch } from "./definition.ts";

export interface Expansion {
  launch: Launch;
  /** What was put in from the environment and the answers, by the variable's name. */
  values: Map<string, string>;
  /** The ids of all inputs that it uses. */
  inputs: string[];
  /** Why it cannot start, whatever is answered. */
  problem?: string;
}

const VARIABLE = /\$\{((?:[^${}]|\$(?!\{)|\$\{[^{}]*\})+)\}/g;

/** Expands every vendor's variables, once: a value is never searched for more. Anima's own secrets count as unset. */
export function expand(written: Launch, root: string, answers: ReadonlyMap<string, string> = new Map()): Expansion {
  const builtIn = new Map([
    ["workspaceFolder", root],
    ["workspaceRoot", root],
    ["CLAUDE_PROJECT_DIR", root],
    ["workspaceFolderBasename", basename(root)],
    ["userHome", homedir()],
    ["pathSeparator", sep],
    ["/", sep],
  ]);
  let environment: Map<string, string | undefined> | undefined;
  const values = new Map<string, string>();
  const inputs = new Set<string>();
  const unset = new Set<string>();

  const lookUp = (name: string): string | undefined => {
    if (name.startsWith("input:")) {
      inputs.add(name.slice(6));
      return answers.get(name.slice(6)) ?? "";
    }
    environment ??= new Map(Object.entries(commandEnvironment()));
    return environment.get(name.replace(/^env:/, ""));
  };
  const text = (source: string): string =>
    source.replace(VARIABLE, (whole, inside: string) => {
      const [name = "", ...fallback] = inside.split(":-");
      const known = builtIn.get(name);
      if (known) return known;
      const value = lookUp(name);
      if (value) values.set(name, value);
      else if (fallback.length > 0) return text(fallback.join(":-"));
      else if (value === undefined) unset.add(whole);
      return value ?? whole;
    });
  const each = <Value extends string | null>(map: Record<string, Value>) =>
    Object.fromEntries(Object.entries(map).map(([key, value]) => [key, (value && text(value)) as Value]));

  const launch = {
    command: written.command.map(text),
    env: each(written.env),
    envFile: text(written.envFile),
    cwd: text(written.cwd),
    url: text(written.url),
    headers: each(written.headers),
  };
  const problem = `Not set on the outpost, or withheld as one of Anima's own secrets: ${[...unset].join(", ").slice(0, 300)}.`;
  return { launch, values, inputs: [...inputs], ...(unset.size > 0 && { problem }) };
}
