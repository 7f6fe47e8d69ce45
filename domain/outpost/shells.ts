export interface ScreenSize {
  cols: number;
  rows: number;
}

export interface ShellEnding {
  cause: "exited" | "closed" | "discarded" | "stopped" | "lost" | "failed";
  exitCode?: number;
  /** Who closed it. */
  by?: string;
}

export const SHELL_ENDINGS: Record<ShellEnding["cause"], string> = {
  exited: "The shell exited.",
  closed: "The shell was closed.",
  discarded: "Its conversation or worktree was removed.",
  stopped: "The probe was stopped.",
  lost: "The probe died.",
  failed: "The shell did not start.",
};

export interface OpenShell {
  id: string;
  conversationId: string;
  /** The probe process that it lives and dies with. */
  bootId: string;
}

export interface ShellOutput extends ScreenSize {
  /** What to draw next. With `reset`, it draws the whole screen and its scrollback on a new terminal. */
  text: string;
  reset: boolean;
  /** The `after` of the next read. */
  next: number;
  /** Nothing follows. */
  ended: boolean;
}

/** `serial` rises with each piece from one `writer`, so a repeat types nothing. */
export interface ShellInput {
  writer: string;
  serial: number;
  text: string;
  /** Each character is one byte, as in the oldest kind of mouse report. */
  binary?: boolean | null;
}

type Named = { id: string };

/** A user's own shells. The two that wait answer within half a minute, even with nothing to tell. */
export interface ShellRequests {
  shellOpen: {
    params: Named & ScreenSize & { conversationId: string; workspaceRoot: string; light: boolean };
    reply: null;
  };
  shellRead: { params: Named & { after: number | null }; reply: ShellOutput };
  shellWrite: { params: Named & ShellInput; reply: null };
  shellResize: { params: Named & ScreenSize; reply: null };
  shellClose: { params: Named & { by: string }; reply: ShellEnding };
  shellWait: { params: Named; reply: ShellEnding | null };
}
