import { cpSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { expect, it, onTestFinished } from "vitest";
import { acquireLock } from "./lock.ts";

async function held() {
  const folder = mkdtempSync(`${tmpdir()}/anima-lock-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return { path: `${folder}/lock`, lock: await acquireLock(`${folder}/lock`) };
}

it("has one holder at a time", async () => {
  const { path, lock } = await held();
  expect(await acquireLock(path)).toEqual({ heldBy: process.pid });
  lock.release();
  expect(await acquireLock(path)).toHaveProperty("release");
});

it("is free when the holder's pid belongs to a later process", async () => {
  const { path } = await held();
  const [claim] = readdirSync(path);
  renameSync(`${path}/${claim}`, `${path}/${claim.replace("_", "_earlier")}`);
  expect(await acquireLock(path)).toHaveProperty("release");
});

it("is free in a copy", async () => {
  const { path } = await held();
  cpSync(path, `${path}2`, { recursive: true });
  expect(await acquireLock(`${path}2`)).toHaveProperty("release");
});
