import { setTimeout as sleep } from "node:timers/promises";
import { AnimaError, type ErrorCode } from "../../domain/errors.ts";
import { ModelError } from "./model/port.ts";

/** For `.catch`: passes a model's failure on to a client. */
export const explainModelError =
  (code: ErrorCode) =>
  (error: unknown): never => {
    throw error instanceof ModelError ? new AnimaError(code, error.message) : error;
  };

const MAX_RETRIES = 5;
const FIRST_WAIT_MS = 500;

/** The only retries that Anima makes. `onRetry` hears of each failure that will be followed by another try. */
export async function withRetries<T>(
  attempt: () => Promise<T>,
  signal: AbortSignal,
  onRetry?: (error: ModelError, waitMs: number) => void,
): Promise<T> {
  for (let retries = 0; ; retries++) {
    try {
      return await attempt();
    } catch (error) {
      const transient = error instanceof ModelError && error.failure === "transient";
      if (!transient || signal.aborted || retries === MAX_RETRIES) throw error;
      const waitMs = error.retryAfterMs ?? Math.round(FIRST_WAIT_MS * 2 ** retries * (0.75 + Math.random() / 4));
      onRetry?.(error, waitMs);
      await sleep(waitMs, undefined, { signal });
    }
  }
}
