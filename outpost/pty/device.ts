import { readSync, writeSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import type { ReadStream } from "node:tty";
import type { IPty } from "node-pty";
import { AnimaError, hasCode } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { ScreenSize } from "../../domain/outpost/shells.ts";
import { masters, withoutMasters } from "./masters.ts";

export interface Launch extends ScreenSize {
  file: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** What node-pty has on Unix beyond its typings. The tests pin it. */
type UnixPty = IPty & { fd: number; _socket: ReadStream };

const RETRY_MS = 5;
const INTERRUPT = 3;
const UNREAD_ANSWER_BYTES = 4096;

/** Resolves to the function that starts a program, so that a caller's last checks and the start share one tick. */
export async function loadDevice(): Promise<(launch: Launch) => Device> {
  const { spawn } = await import("node-pty").catch(() => {
    throw new AnimaError(
      "BAD_INPUT",
      "This outpost has no terminals, because node-pty is missing there. Install Anima with a C++ compiler, make and Python at hand.",
    );
  });
  return ({ file, args, ...options }) =>
    new Device(spawn(...withoutMasters(file, args), { ...options, name: "xterm-256color" }) as UnixPty);
}

/** A program on a pseudo-terminal. */
export class Device {
  readonly pid: number;
  /** With the code as a shell reports it, once all output has been given to `onText`. */
  readonly exited: Promise<number>;
  onText: (text: string) => void = () => {};
  #unwritten: Buffer = Buffer.alloc(0);
  #retry: NodeJS.Timeout | undefined;

  constructor(private readonly pty: UnixPty) {
    const { fd, _socket: socket } = pty;
    const decoder = new StringDecoder();
    this.pid = pty.pid;
    masters.add(fd);
    // Bytes, so that one decoder sees both the stream and its rest.
    socket.setEncoding("latin1");
    pty.onData((bytes) => this.onText(decoder.write(Buffer.from(bytes, "latin1"))));
    // libuv takes a hang-up after a short read for the end, and node-pty closes soon after an exit. Either would lose
    // what the kernel still holds.
    const destroy = socket.destroy.bind(socket);
    socket.destroy = (error) => {
      if (socket.destroyed) return socket;
      while (socket.read() !== null);
      this.onText(decoder.write(this.#rest()));
      masters.delete(fd);
      return destroy(error);
    };
    this.exited = new Promise((resolve) => {
      pty.onExit(({ exitCode, signal }) => resolve(signal ? 128 + signal : exitCode));
    });
  }

  #rest(): Buffer {
    const rest = Buffer.allocUnsafe(256 * 1024);
    let length = 0;
    try {
      for (let read = 1; read > 0 && length < rest.length; length += read) {
        read = readSync(this.pty.fd, rest, length, rest.length - length, null);
      }
    } catch {
      // EIO or EAGAIN: that was all.
    }
    return rest.subarray(0, length);
  }

  /** The descriptor's number may belong to another file once it is closed. */
  get #open(): boolean {
    return !this.pty._socket.destroyed;
  }

  /** Whether there was room. node-pty's own queue has no bound, spins while the program does not read, and outlives it. */
  write(bytes: Buffer): boolean {
    // As a terminal does with its own queue.
    if (bytes.length === 1 && bytes[0] === INTERRUPT) this.#unwritten = Buffer.alloc(0);
    if (this.#unwritten.length + bytes.length > LIMITS.terminalInputBytes) return false;
    this.#unwritten = Buffer.concat([this.#unwritten, bytes]);
    this.#flush();
    return true;
  }

  /** A program that asks and never reads would fill the queue, a few bytes at a time. */
  answer(text: string): void {
    if (this.#unwritten.length < UNREAD_ANSWER_BYTES) this.write(Buffer.from(text));
  }

  #flush(): void {
    clearTimeout(this.#retry);
    try {
      while (this.#open && this.#unwritten.length > 0) {
        this.#unwritten = this.#unwritten.subarray(writeSync(this.pty.fd, this.#unwritten));
      }
    } catch (error) {
      if (hasCode(error, "EAGAIN")) this.#retry = setTimeout(() => this.#flush(), RETRY_MS).unref();
      else this.#unwritten = Buffer.alloc(0);
    }
  }

  resize({ cols, rows }: ScreenSize): void {
    if (this.#open) this.pty.resize(cols, rows);
  }

  /** While it is held, the program blocks on its output. */
  hold(held: boolean): void {
    if (held) this.pty.pause();
    else this.pty.resume();
  }
}
