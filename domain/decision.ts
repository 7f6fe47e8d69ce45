import type { ErrorCode } from "./errors.ts";

export type Decision<E> = { ok: true; events: E[] } | { ok: false; code: ErrorCode; message: string };

export const accept = <E>(...events: E[]): Decision<E> => ({ ok: true, events });
export const reject = (code: ErrorCode, message: string): Decision<never> => ({ ok: false, code, message });
