import { accessSync, constants, statSync } from "node:fs";
import { basename, delimiter, isAbsolute, join } from "node:path";
import type { LanguageConfig } from "../../deploy/home/language-servers.ts";
import { ToolError } from "../tool.ts";
import { PRESETS, type Preset } from "./presets.ts";

export interface Definition extends Preset {
  name: string;
  command: string[];
  extensions: Record<string, string>;
}

export interface Installed extends Definition {
  /** The absolute path of the command's first word. */
  program: string;
}

/** The user's own come first, and so win an extension from a preset. */
export function definitionsIn({ languageServers: own }: LanguageConfig): Definition[] {
  if (!own) return [];
  return [...new Set([...Object.keys(own), ...Object.keys(PRESETS)])].flatMap((name) => {
    const [preset, given] = [PRESETS[name], own[name]];
    if (given === false) return [];
    // What a preset knows of its own program does not hold for another.
    const same = !given?.command || given.command.some((word) => basename(word) === preset?.command?.[0]);
    const base = same ? preset : { extensions: preset?.extensions, projectFiles: preset?.projectFiles };
    const { command, extensions, ...rest } = { ...base, ...given, env: { ...preset?.env, ...given?.env } };
    if (command && extensions) return [{ ...rest, name, command, extensions }];
    throw new ToolError(`The language server "${name}" in probe.json needs a "command" and "extensions".`);
  });
}

export const languageOf = ({ extensions }: Definition, path: string): string | undefined =>
  Object.entries(extensions).find(([ending]) => path.endsWith(ending))?.[1];

function isProgram(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** A relative path would be the repository's to fill. */
const findProgram = (name: string): string | undefined =>
  (name.includes("/") ? [name] : (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name))).find(
    (path) => isAbsolute(path) && isProgram(path),
  );

export function installed(definition: Definition): Installed | undefined {
  for (const command of [definition.command, definition.alternative]) {
    const program = command?.[0] && findProgram(command[0]);
    if (command && program) return { ...definition, command, program };
  }
  return undefined;
}

export const serverFor = (definitions: Definition[], path: string): Installed | undefined =>
  definitions.flatMap((definition) => (languageOf(definition, path) && installed(definition)) || [])[0];
