// `npm run bench [-- NAME...]` runs the named suites, or all but `peers`, which installs OpenCode and pi.
import { cpus, totalmem } from "node:os";
import { setup } from "../support/build.ts";

const SUITES = {
  steps: () => import("./steps.ts"),
  peers: () => import("./peers/run.ts"),
  sizes: () => import("./sizes.ts"),
  "history-many": () => import("./history-many.ts"),
  "history-long": () => import("./history-long.ts"),
  "history-answers": () => import("./history-answers.ts"),
  discovery: () => import("./discovery.ts"),
  git: () => import("./git.ts"),
  link: () => import("./link.ts"),
  shells: () => import("./shells.ts"),
  ssh: () => import("./ssh.ts"),
  team: () => import("./team.ts"),
  workbench: () => import("./workbench.ts"),
  workspaces: () => import("./workspaces.ts"),
  "workspaces-ssh": () => import("./workspaces-ssh.ts"),
};

const names = process.argv.slice(2);
const unknown = names.find((name) => !(name in SUITES));
if (unknown) {
  console.error(`There is no suite "${unknown}". The suites are: ${Object.keys(SUITES).join(", ")}.`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`);
const removeBuild = await setup();
try {
  for (const name of names.length > 0 ? names : Object.keys(SUITES).filter((name) => name !== "peers")) {
    console.log(`\n${name}`);
    await (await SUITES[name]()).run();
  }
} finally {
  await removeBuild();
}
