import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

export const animaHome = (): string => resolve(process.env.ANIMA_HOME || join(homedir(), ".anima"));

/** Creates a folder that only this user can enter, and returns its path. */
export function privateFolder(...segments: string[]): string {
  const path = join(...segments);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}
