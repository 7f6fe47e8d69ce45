import { ensureBuilt, ensureInstalled, inRoot } from "../../deploy/build/checkout.mjs";

// A test run brings binaries of its own.
if (!process.env.ANIMA_TEST_BUILD) {
  ensureInstalled();
  ensureBuilt();
  process.env.ANIMA_TEST_BUILD = inRoot("dist");
}
await import("../../deploy/build/typescript.mjs");
await import("./main.ts");
