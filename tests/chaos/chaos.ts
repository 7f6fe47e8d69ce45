import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { startLink } from "../support/link.ts";
import { startStack } from "../support/stack.ts";
import { startWork } from "./work.ts";

const CONVERSATIONS = 4;
/** After this many, the conversations are checked and new ones begin, so that histories stay short. */
const KILLS_IN_A_ROUND = 50;
const STUCK_MS = 90_000;

function seeded(seed) {
  let draws = 0;
  return (below) => createHash("sha256").update(`${seed}/${draws++}`).digest().readUInt32BE() % below;
}

const inTime = (work) => Promise.race([work.then(() => true), sleep(STUCK_MS, false, { ref: false })]);

/** The seed fixes the victims and the pauses. What each kill interrupts also depends on the machine's timing. */
export async function runChaos({ kills, seed, onRound = (_report) => {} }) {
  const random = seeded(seed);
  const stack = await startStack({ probe: false, model: { keepBodies: false } });
  const link = await startLink(stack.url);
  stack.onClose(link.close);
  const report = { kills: { habitat: 0, probe: 0, link: 0 }, totals: {}, problems: [] };
  const problem = (kind, detail) => report.problems.push(`${kind}: ${detail}`);
  const env = { ANIMA_HABITAT_URL: link.url, ANIMA_TOKEN: stack.outpostToken };
  const startProbe = () => stack.start("anima-probe", [], { machine: "laptop", env });
  let probe = startProbe();

  async function kill(name, running) {
    const { code, stderr } = await running.stop("SIGKILL");
    if (code !== "SIGKILL") problem("failed", `the ${name} had exited by itself with ${code}: ${stderr}`);
    if (/Failed while/.test(stderr)) problem("failed", `the ${name} logged: ${stderr}`);
  }
  const faults = {
    async habitat() {
      await kill("Habitat", stack.habitat);
      await stack.startHabitat();
    },
    async probe() {
      await kill("probe", probe);
      probe = startProbe();
    },
    async link() {
      [link.cut, link.down, link.blackHole][random(3)]();
      await sleep(random(200));
      link.mend();
      link.delayMs = [0, 0, 5, 20][random(4)];
    },
  };

  async function round(number, count) {
    const names = Array.from({ length: CONVERSATIONS }, (_, index) => `r${number}c${index}`);
    const works = await Promise.all(names.map((name) => startWork(stack, name)));
    for (let done = 0; done < count; done++) {
      // Most kills wait for work to interrupt; the others land on the recovery from the one before.
      if (random(4) > 0 && !(await inTime(Promise.race(works.map((work) => work.progress()))))) break;
      await sleep(random(250));
      const victim = Object.keys(faults)[random(3)];
      await faults[victim]();
      report.kills[victim]++;
    }
    // A turn can end without the probe, and the next round needs it.
    if (!(await inTime(Promise.race(works.map((work) => work.progress()))))) problem("stuck", probe.stderr);
    const finished = await Promise.all(works.map((work) => inTime(work.finish())));
    for (const [index, work] of works.entries()) {
      if (!finished[index]) problem("stuck", work.tail());
      for (const [name, amount] of Object.entries(await work.check(problem))) {
        report.totals[name] = (report.totals[name] ?? 0) + amount;
      }
    }
  }

  try {
    [, stack.instanceId] = await probe.printed(/attached as (\S+)/);
    for (let done = 0; done < kills && report.problems.length === 0; done += KILLS_IN_A_ROUND) {
      await round(done / KILLS_IN_A_ROUND, Math.min(KILLS_IN_A_ROUND, kills - done));
      onRound(report);
    }
    return report;
  } finally {
    await stack.close();
  }
}
