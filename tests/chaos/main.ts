import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { z } from "zod";
import { setup } from "../support/build.ts";
import { runChaos } from "./chaos.ts";

const { values } = parseArgs({ options: { kills: { type: "string" }, seed: { type: "string" } } });
const { kills, seed } = z
  .object({ kills: z.coerce.number().int().min(1).default(1000), seed: z.string().default(String(randomInt(1e6))) })
  .parse(values);

const counts = (amounts) =>
  Object.entries(amounts)
    .map(([name, amount]) => `${amount} ${name}`)
    .join(", ");

console.log(`${kills} kills, seed ${seed}`);
const removeBuild = await setup();
const onRound = (report) => console.log(`Kills: ${counts(report.kills)}. Checked: ${counts(report.totals)}.`);
const { problems } = await runChaos({ kills, seed, onRound }).finally(removeBuild);
for (const problem of problems) console.log(problem);
const kinds = ["lost", "repeated", "stuck", "doubled", "failed"];
console.log(counts(Object.fromEntries(kinds.map((kind) => [kind, problems.filter((p) => p.startsWith(kind)).length]))));
process.exit(problems.length > 0 ? 1 : 0);
