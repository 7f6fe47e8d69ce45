import type { LanguageConfig } from "../../deploy/home/language-servers.ts";
import type { ToolContext } from "../tool.ts";
import type { Pool } from "./pool.ts";

/** What one tool call needs to reach a server. */
export interface Asking {
  context: ToolContext;
  config: LanguageConfig;
  pool: Pool;
}

/** Stops waiting when the signal aborts. The work goes on, so it must change nothing. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
