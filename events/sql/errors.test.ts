import { expect, it } from "vitest";
import { StorageOutage } from "../../domain/errors.ts";
import { storageError } from "./errors.ts";

it.each([
  ["connect ECONNREFUSED 127.0.0.1:5432", "ECONNREFUSED", true],
  ["select 1 - terminating connection due to administrator command", "57P01", true],
  ["the database system is starting up", "57P03", true],
  ["select 1 - Connection terminated unexpectedly", undefined, true],
  ["COMMIT - Client has encountered a connection error and is not queryable", undefined, true],
  ["insert - could not extend file: No space left on device", "53100", false],
  ["insert - database or disk is full", "SQLITE_FULL", false],
  ['password authentication failed for user "anima"', "28P01", false],
])("tells whether it is worth waiting after: %s", (message, code, passes) => {
  expect(storageError(Object.assign(new Error(message), { code })) instanceof StorageOutage).toBe(passes);
});
