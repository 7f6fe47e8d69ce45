import { randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { processStart } from "../../deploy/home/process-start.ts";
import type { ScreenSize } from "../../domain/outpost/shells.ts";
import { type GroupWatcher, MARK_VARIABLE, signalGroup, signalProcess } from "../terminal/groups.ts";
import { userEnvironment } from "../terminal/shell.ts";
import type { Device, Launch } from "./device.ts";
import { Screen } from "./screen.ts";

export interface SessionOptions extends Launch {
  markPrefix: string;
  watcher: GroupWatcher | undefined;
  light?: boolean;
}

/** Small, since all of it is still drawn after Ctrl+C. */
const BACKLOG_UNITS = 16 * 1024;
const HANG_UP_MS = 1000;
/** These describe the terminal that the probe itself was started in. */
const OUTER_TERMINAL = /^(TMUX(_PANE)?|STY|WINDOW(ID)?|TERMCAP|COLUMNS|LINES|COLORFGBG|TERM_PROGRAM(_VERSION)?)$/;

function environment(): NodeJS.ProcessEnv {
  const env = Object.fromEntries(Object.entries(userEnvironment()).filter(([name]) => !OUTER_TERMINAL.test(name)));
  // A service has no locale, and without one a shell mangles all but ASCII.
  const LANG = env.LANG || (process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8");
  return { ...env, LANG, COLORTERM: "truecolor" };
}

/** A program with its screen. It writes no faster than the screen draws. */
export class Session {
  readonly mark: string;
  readonly screen: Screen;
  /** Resolves when the program has exited and its output is drawn. */
  readonly exited: Promise<void>;
  exitCode: number | undefined;
  onDrawn: (text: string) => void = () => {};
  readonly #device: Device;
  #running = true;

  constructor(start: (launch: Launch) => Device, { markPrefix, watcher, light = false, ...launch }: SessionOptions) {
    this.mark = markPrefix + randomUUID();
    const device = start({ ...launch, env: { ...environment(), ...launch.env, [MARK_VARIABLE]: this.mark } });
    const screen = new Screen(launch, light, (answer) => device.answer(answer));
    const group = { pgid: device.pid, leaderStart: processStart(device.pid), mark: this.mark };
    watcher?.started(group);
    this.#device = device;
    this.screen = screen;
    device.onText = (chunk) => {
      screen.write(chunk, (text) => {
        if (screen.backlog === 0) device.hold(false);
        this.onDrawn(text);
      });
      if (screen.backlog > BACKLOG_UNITS) device.hold(true);
    };
    this.exited = device.exited.then(async (code) => {
      this.#running = false;
      watcher?.ended(group);
      await screen.drawn();
      this.exitCode = code;
    });
  }

  /** Whether there was room. */
  write(bytes: Buffer): boolean {
    return this.#device.write(bytes);
  }

  resize(size: ScreenSize): void {
    this.screen.resize(size);
    this.#device.resize(size);
  }

  /** As closing a terminal's window does; a program that stays is killed. */
  async hangUp(): Promise<void> {
    for (const signal of ["SIGHUP", "SIGKILL"] as const) {
      // Just after the fork, it does not lead a group yet.
      if (this.#running && !signalGroup(this.#device.pid, signal)) signalProcess(this.#device.pid, signal);
      await Promise.race([this.exited, pause(HANG_UP_MS, undefined, { ref: false })]);
    }
  }
}
