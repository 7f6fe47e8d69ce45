import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { constants, existsSync, openSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { privateFolder } from "../../deploy/home/paths.ts";

export interface Pipe {
  reader: Socket;
  /** For the child; the caller closes it. */
  writeFd: number;
}

/**
 * Real pipes for commands' output. Node's own are sockets, on which `> /dev/stderr` fails, and come one for each
 * stream, which loses the order between stdout and stderr. Making one costs a process, so they are reused.
 */
export class Pipes {
  readonly #idle: string[] = [];

  constructor(private readonly folder: string) {}

  async open(): Promise<Pipe> {
    const idle = this.#idle.pop();
    const path = idle && existsSync(idle) ? idle : await this.#make();
    const reader = new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
    const writeFd = openSync(path, constants.O_WRONLY);
    // Only at the end of the stream is it certain that no process can still write to it.
    reader.once("end", () => this.#idle.push(path));
    return { reader, writeFd };
  }

  async #make(): Promise<string> {
    const path = join(privateFolder(this.folder), `${randomUUID()}.pipe`);
    await promisify(execFile)("mkfifo", ["-m", "600", path], { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } });
    return path;
  }
}
