import { availableParallelism } from "node:os";
import { extname } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";
import { TEXT_EXTENSIONS, textModule } from "./deploy/build/text.mjs";
import { PATIENCE_MS } from "./tests/support/patience.ts";

const SLOWEST = /\/(postgres-e2e|kafka)\.test\.ts$/;

/** Without a record of times, vitest starts with the largest files, and would leave these to run alone at the end. */
class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => Number(!SLOWEST.test(moduleId));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  plugins: [
    {
      name: "text-imports",
      enforce: "pre",
      transform: (text, id) => (TEXT_EXTENSIONS.includes(extname(id)) ? { code: textModule(text), map: null } : null),
    },
  ],
  test: {
    include: ["**/*.test.{ts,tsx}"],
    sequence: { sequencer: SlowestFirst },
    globalSetup: "tests/support/build.ts",
    testTimeout: 3 * PATIENCE_MS,
    hookTimeout: 3 * PATIENCE_MS,
    expect: { poll: { timeout: PATIENCE_MS, interval: 20 } },
    // Tests spend much of their time waiting for a process, so one worker for each core would leave the cores idle.
    maxWorkers: availableParallelism() + 1,
  },
});
