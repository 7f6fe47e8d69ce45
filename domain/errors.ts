export type ErrorCode =
  | "UNAUTHENTICATED"
  | "FORBIDDEN"
  | "NOT_FOUND"
  | "BAD_INPUT"
  | "CONFLICT"
  | "OUTPOST_OFFLINE"
  | "MODEL_ERROR"
  | "STORAGE_ERROR";

/** A failure whose message is written for the user, and whose code is stable for programs. */
export class AnimaError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The Habitat's database cannot be reached just now. Unlike a full disk or damage, that passes by itself. */
export class StorageOutage extends AnimaError {
  constructor(message: string, options?: ErrorOptions) {
    super("STORAGE_ERROR", message, options);
  }
}

export const hasCode = (error: unknown, code: string): boolean =>
  error instanceof Error && "code" in error && error.code === code;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
