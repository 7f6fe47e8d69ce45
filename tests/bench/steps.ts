import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import {
  median,
  medianTime,
  overheads,
  report,
  residentMiB,
  sourceFiles,
  sourcePath,
  storedBytes,
  timed,
} from "./measure.ts";

const STEPS = {
  read: (index) => call("file_read", { path: sourcePath(index) }),
  edit: (index) => call("file_patch", { path: sourcePath(index), old_string: "compute(7,", new_string: "compute(-7," }),
  shell: (index) => call("terminal_run", { command: `echo ${index}` }),
  search: (index) => call("file_search", { pattern: `value${index}_7 ` }),
};

const steps = (kind, count) => Array.from({ length: count }, (_, index) => STEPS[kind](index));

export async function run() {
  const stack = await startStack({ model: { keepBodies: false } });
  try {
    const repository = stack.repository(sourceFiles(3000));
    const turn = async (script) => {
      const done = await (await stack.converse(repository)).turn(script);
      if (done.outcome !== "completed" || done.results.some(({ ok }) => !ok))
        throw new Error(`A turn failed: ${done.error}`);
      return done.requests;
    };
    report("Habitat, idle", residentMiB(stack.habitat.pid), "MiB");
    const long = await turn(steps("read", 505));
    report("first request", long[0].bytes / 1000, "KB");
    report("read at step 500", median(overheads(long.slice(-21))), "ms");
    report("stored after 505 steps", storedBytes(stack.home()) / 1e6, "MB");
    report("Habitat and probe after 505 steps", residentMiB(stack.habitat.pid, stack.probe.pid), "MiB");
    for (const kind of Object.keys(STEPS)) report(`${kind} step`, median(overheads(await turn(steps(kind, 50)))), "ms");

    const together = await timed(() => Promise.all(Array.from({ length: 20 }, () => turn(steps("read", 50)))));
    report("20 conversations at once", 1e6 / together, "steps/s");
    report(
      "20,000 chunks reach a subscriber",
      await timed(() => turn([{ text: "word ".repeat(20_000), chunks: 20_000 }])),
      "ms",
    );

    const oneShots = [];
    for (let count = 0; count < 5; count++) {
      const start = performance.now();
      await stack.client(["coding", "--workspace", repository.root, "--prompt", stack.script([{ text: "Hi." }])])
        .exited;
      oneShots.push(stack.model.requests.findLast(({ script }) => script).arrivedAt - start);
    }
    report("one-shot --prompt, to first request", median(oneShots), "ms");
    report(
      "Habitat ready",
      await medianTime(5, () => stack.habitat.stop("SIGKILL").then(() => stack.startHabitat())),
      "ms",
    );
  } finally {
    await stack.close();
  }
}
