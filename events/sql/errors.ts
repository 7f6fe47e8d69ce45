import { AnimaError, hasCode, messageOf, StorageOutage } from "../../domain/errors.ts";

/** The network's codes, then PostgreSQL's: a broken connection, a stop or start, no free slot, a session timed out. */
const AWAY_CODES =
  /^(ECONN(REFUSED|RESET)|EPIPE|ETIMEDOUT|E(HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN|08...|57P0[1235]|53300|25P03)$/;
/** pg and knex give these no code. */
const AWAY_MESSAGES =
  /(^| - )(Connection terminated|Client .* is not queryable|Query read timeout|Knex: Timeout acquiring a connection)/;

/** Whether a driver's error says that the database is out of reach. */
export const isOutage = (error: unknown): boolean =>
  error instanceof Error &&
  (AWAY_MESSAGES.test(error.message) || ("code" in error && AWAY_CODES.test(`${error.code}`)));

export function storageError(error: unknown): AnimaError {
  if (error instanceof AnimaError) return error;
  // knex puts the statement in front of the driver's message.
  const detail = messageOf(error).split(" - ").at(-1);
  const full = hasCode(error, "SQLITE_FULL") || hasCode(error, "SQLITE_IOERR_WRITE");
  const message = full
    ? `The Habitat cannot write to its disk, which is probably full (${detail}). Everything stored so far is safe. Free some space and try again.`
    : `The Habitat's storage failed: ${detail}`;
  const options = { cause: error };
  return isOutage(error) ? new StorageOutage(message, options) : new AnimaError("STORAGE_ERROR", message, options);
}
