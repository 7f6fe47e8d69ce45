import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
export const median = (values) => percentile(values, 0.5);

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function medianTime(times, work) {
  const samples = [];
  for (let index = 0; index < times; index++) samples.push(await timed(() => work(index)));
  return median(samples);
}

/** From the end of each model response to the arrival of the next request. */
export const overheads = (requests) =>
  requests.slice(1).map((next, index) => next.arrivedAt - requests[index].finishedAt);

export const residentMiB = (...pids) =>
  execFileSync("ps", ["-o", "rss=", "-p", pids.join(",")], { encoding: "utf8" })
    .trim()
    .split(/\s+/)
    .reduce((sum, kib) => sum + Number(kib) / 1024, 0);

export const storedBytes = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => statSync(join(folder, name), { throwIfNoEntry: false }))
    .reduce((sum, stats) => sum + (stats?.isFile() ? stats.size : 0), 0);

export const figure = (value) =>
  value >= 100 ? Math.round(value).toLocaleString("en") : value.toPrecision(value >= 10 ? 3 : 2);

export const report = (name, value, unit) => console.log(`  ${name.padEnd(58)}${figure(value).padStart(9)} ${unit}`);

/** One line of a table. */
export const reportCells = (name, ...cells) =>
  console.log(`  ${name.padEnd(52)}${cells.map((cell) => cell.padStart(10)).join("")}`);

/** A source tree of about 2.5 KB a file, as `{ path: content }`. */
export function sourceFiles(count) {
  const body = (index) =>
    Array.from(
      { length: 40 },
      (_, line) => `export const value${index}_${line} = compute(${line}, "some ordinary text");\n`,
    ).join("");
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [sourcePath(index), body(index)]));
}
export const sourcePath = (index) => `src/part${index % 50}/group${index % 7}/file${index}.ts`;
