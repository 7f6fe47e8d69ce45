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

/** How long to wait before trying again after this many failures in a row; `undefined` to give up. */
export function retryDelay(error: ModelError, failures: number): number | undefined {
  if (error.failure !== "transient" || failures > MAX_RETRIES) return undefined;
  return error.retryAfterMs ?? Math.round(FIRST_WAIT_MS * 2 ** (failures - 1) * (0.75 + Math.random() / 4));
}
