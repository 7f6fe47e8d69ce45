import { ChildProcess, type SpawnOptions } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";
import { findShell } from "../terminal/shell.ts";

/**
 * This process's ends of its pseudo-terminals. node-pty leaves them open across `exec`, and Node cannot change that. A
 * child that had one could read and type in that terminal, and would keep it from hanging up when the probe dies.
 */
export const masters = new Set<number>();

/** The same program, for node-pty to start without those descriptors. */
export function withoutMasters(file: string, args: string[]): [file: string, args: string[]] {
  const shell = masters.size > 0 ? findShell() : undefined;
  // POSIX sh need not know descriptors above 9.
  if (shell?.name !== "bash") return [file, args];
  const closing = [...masters].map((fd) => `${fd}>&-`).join(" ");
  return [shell.path, [...shell.args, `exec "$0" "$@" ${closing}`, file, ...args]];
}

/** What `spawn`, `execFile` and `fork` all end in, a library's too. It is beyond Node's typings; the tests pin it. */
const children = ChildProcess.prototype as unknown as { spawn(options: SpawnOptions): unknown };
const { spawn } = children;

// Node cannot close a descriptor in a child, but it can put the null device in its place.
children.spawn = function (options) {
  if (masters.size === 0) return spawn.call(this, options);
  const given = options.stdio ?? "pipe";
  const stdio = Array.isArray(given) ? given : [given, given, given];
  const nothing = openSync(devNull, "r");
  try {
    const length = Math.max(stdio.length, Math.max(...masters) + 1);
    const covered = Array.from({ length }, (_, fd) => stdio[fd] ?? (masters.has(fd) ? nothing : undefined));
    return spawn.call(this, { ...options, stdio: covered });
  } finally {
    closeSync(nothing);
  }
};
