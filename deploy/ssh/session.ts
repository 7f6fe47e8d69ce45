import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { AnimaError } from "../../domain/errors.ts";
import { KeyRefused, NeedsAnswers } from "./failures.ts";
import { openOpenSsh } from "./openssh.ts";
import { readSettings } from "./ssh2-settings.ts";
import type { Ask, SshSession, SshTarget } from "./transport.ts";

/** The target as ssh may be given it. */
export function checkTarget({ destination, port, identity }: SshTarget): SshTarget {
  // ssh would take a leading dash for an option, and may put the rest into a ProxyCommand's shell line.
  if (!/^[^-]/.test(destination) || /@-|[\s\p{Cc}'"`$;&|<>(){}]/u.test(destination)) {
    throw new AnimaError("BAD_INPUT", `"${destination}" is not an SSH destination. It looks like user@host.`);
  }
  if (port !== undefined && !(Number.isInteger(port) && port >= 1 && port <= 65_535)) {
    throw new AnimaError("BAD_INPUT", "The SSH port is a number from 1 to 65535.");
  }
  const path = identity?.replace(/^~(?=\/)/, homedir);
  if (path && !existsSync(path)) throw new AnimaError("BAD_INPUT", `The identity file ${path} does not exist.`);
  return { destination, port, identity: path };
}

/** Otherwise a second login would only be refused again, and count against the account. */
async function answersMayHelp(error: unknown, target: SshTarget): Promise<boolean> {
  if (!(error instanceof KeyRefused)) return error instanceof NeedsAnswers;
  return (await import("./ssh2-keys.ts")).hasLockedKey(await readSettings(target));
}

export async function openSession(target: SshTarget, ask: Ask | undefined, signal: AbortSignal): Promise<SshSession> {
  try {
    return await openOpenSsh(target, ask, signal);
  } catch (error) {
    if (!ask || !(await answersMayHelp(error, target))) throw error;
    return (await import("./ssh2.ts")).openSsh2(target, ask, signal);
  }
}
