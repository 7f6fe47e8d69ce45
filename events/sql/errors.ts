import { AnimaError, hasCode, messageOf } from "../../domain/errors.ts";

export function storageError(error: unknown): AnimaError {
  if (error instanceof AnimaError) return error;
  // knex puts the statement in front of the driver's message.
  const detail = messageOf(error).split(" - ").at(-1);
  const full = hasCode(error, "SQLITE_FULL") || hasCode(error, "SQLITE_IOERR_WRITE");
  const message = full
    ? `The Habitat cannot write to its disk, which is probably full (${detail}). Everything stored so far is safe. Free some space and try again.`
    : `The Habitat's storage failed: ${detail}`;
  return new AnimaError("STORAGE_ERROR", message, { cause: error });
}
