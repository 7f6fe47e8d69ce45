import { findShell } from "../terminal/shell.ts";

/** This process's ends of its pseudo-terminals. node-pty leaves them open across `exec`, and Node cannot change that. */
export const masters = new Set<number>();

/**
 * The same program, started without those descriptors. With one it could read and type in another terminal, and would
 * keep that terminal from hanging up when the probe dies.
 */
export function withoutMasters(file: string, args: string[]): [file: string, args: string[]] {
  const shell = masters.size > 0 ? findShell() : undefined;
  // POSIX sh need not know descriptors above 9.
  if (shell?.name !== "bash") return [file, args];
  const closing = [...masters].map((fd) => `${fd}>&-`).join(" ");
  return [shell.path, [...shell.args, `exec "$0" "$@" ${closing}`, file, ...args]];
}
