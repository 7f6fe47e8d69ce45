// The harness's own costs. `steps` measures Anima; `peers` measures OpenCode and pi too, in the same run.
import { spawnSync } from "node:child_process";
import { rgPath } from "@vscode/ripgrep";
import { textOf } from "../support/scripted-model.ts";
import { createSandbox } from "../support/stack.ts";
import {
  figure,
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
import { anima } from "./peers/harnesses.ts";

const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** For each kind of step: the call, and what its result must contain if it really ran. */
const stepsOf = ({ tools }) => ({
  read: (index) => [tools.read(sourcePath(index)), `value${index}_39`],
  edit: (index) => [tools.edit(sourcePath(index), "compute(7,", "compute(-7,"), ""],
  shell: (index) => [tools.shell(`echo done${index}`), `done${index}`],
  search: (index) => [tools.search(`value${index}_7 `), `file${index}.ts`],
});

async function measure(harness, { small, large }) {
  const figures = {};
  const requestsOf = (text) => harness.model.requests.filter(({ script }) => text.includes(`:${script}]`));
  async function turn(kind, count, repository = small, beforeStep = () => {}) {
    const steps = range(count, stepsOf(harness)[kind]);
    const text = harness.script(
      steps.map(
        ([step], index) =>
          () =>
            beforeStep(index) ?? step,
      ),
    );
    await harness.turn(repository, text);
    const requests = requestsOf(text);
    const ran = steps.every(
      ([, expected], index) => requests[index + 1] && textOf(requests[index + 1].body.last).includes(expected),
    );
    if (!ran || (kind === "edit" && !repository.read(sourcePath(count - 1)).includes("(-7,")))
      throw new Error(`The ${kind} steps did not all run.`);
    return requests;
  }

  if (harness.serverPid) figures["Server idle, MiB"] = residentMiB(harness.serverPid());
  const long = await turn("read", 505, small, (index) => {
    if (index === 200) figures["Memory after 200 steps, MiB"] = residentMiB(...harness.pids());
  });
  figures["Stored after 505 steps, MB"] = storedBytes(harness.dataFolder) / 1e6;
  figures["First request, KB"] = long[0].bytes / 1000;
  figures["Read at step 500, ms"] = median(overheads(long.slice(-21)));
  for (const kind of ["read", "edit", "shell"]) figures[`${kind} step, ms`] = median(overheads(await turn(kind, 60)));
  small.git("checkout", "-q", ".");
  figures["search step, 3,000 files, ms"] = median(overheads(await turn("search", 30)));
  figures["search step, 50,000 files, ms"] = median(overheads(await turn("search", 10, large)));
  figures["20 conversations, steps/s"] = 1e6 / (await timed(() => Promise.all(range(20, () => turn("read", 50)))));

  const chunks = [];
  const oneShots = [];
  for (let count = 0; count < 3; count++) {
    const streamed = harness.script([{ text: "word ".repeat(20_000), chunks: 20_000 }]);
    await harness.turn(small, streamed, { subscribe: true });
    chunks.push(performance.now() - requestsOf(streamed)[0].arrivedAt);
    const [text, start] = [harness.script([{ text: "Hi." }]), performance.now()];
    await harness.oneShot(small, text);
    oneShots.push(requestsOf(text)[0].arrivedAt - start);
  }
  figures["20,000 chunks to a subscriber, ms"] = median(chunks);
  figures["One-shot to first request, ms"] = median(oneShots);
  if (!harness.restart) return figures;
  const starts = [];
  while (starts.length < 7) starts.push(await harness.stop().then(() => timed(harness.restart)));
  figures["Server ready, ms"] = median(starts);
  return figures;
}

/** Each harness gets the machine to itself, and the same two repositories. */
export async function compare(harnesses) {
  const sandbox = await createSandbox();
  const results = {};
  try {
    const repositories = {
      small: sandbox.repository(sourceFiles(3000)),
      large: sandbox.repository(sourceFiles(50_000)),
    };
    for (const [name, start] of Object.entries(harnesses)) {
      // Or the disk would still be busy with what came before.
      spawnSync("sync");
      const harness = await start();
      results[name] = await measure(harness, repositories).finally(() => harness.close());
    }
    const [[, ours], ...peers] = Object.entries(results);
    console.log(
      `  ${"".padEnd(36)}${Object.keys(results)
        .map((name) => name.padStart(24))
        .join("")}`,
    );
    for (const [row, value] of Object.entries(ours)) {
      const advantage = (theirs) => (row.endsWith("/s") ? value / theirs : theirs / value).toFixed(1);
      const cells = peers.map(([, { [row]: theirs }]) => (theirs ? `${figure(theirs)} (${advantage(theirs)}x)` : "-"));
      console.log(`  ${row.padEnd(36)}${[figure(value), ...cells].map((cell) => cell.padStart(24)).join("")}`);
    }
    for (const [size, { root }] of Object.entries(repositories)) {
      const search = (index) => spawnSync(rgPath, [`value${index}_7 `, "."], { cwd: root });
      report(`bare ripgrep, ${size} repository`, await medianTime(11, search), "ms");
    }
  } finally {
    await sandbox.close();
  }
}

export const run = () => compare({ Anima: anima });
