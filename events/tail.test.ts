import { expect, it } from "vitest";
import { AnimaError } from "../domain/errors.ts";
import { tail } from "./tail.ts";

function failingOnce(error) {
  const failures = [error];
  const read = async () => (failures.length > 0 ? Promise.reject(failures.pop()) : [{ pos: 1 }]);
  return tail({ read, watch: () => () => {} }, "a", 0, new AbortController().signal);
}

it("goes on after the database drops a read", async () => {
  expect((await failingOnce(new Error("Connection terminated unexpectedly")).next()).value).toEqual([{ pos: 1 }]);
});

it("ends at a damaged event", async () => {
  await expect(failingOnce(new AnimaError("STORAGE_ERROR", "damaged")).next()).rejects.toThrow("damaged");
});
