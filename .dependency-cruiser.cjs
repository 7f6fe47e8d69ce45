/** Each room, and what it may import beside itself. Tests may import anything. */
const ROOMS = {
  domain: [],
  events: ["domain"],
  projections: ["domain", "events"],
  commands: ["domain", "events", "projections"],
  "habitat-api": ["domain", "events", "projections", "commands", "deploy/home"],
  outpost: ["domain", "deploy/home"],
  probe: ["domain", "outpost", "deploy", "client/api"],
  client: ["domain", "deploy"],
  workbench: ["domain", "client/api"],
  deploy: ["domain"],
};

const TEST = "\\.test\\.tsx?$";
const under = (folders) => `^(${folders.join("|")})/`;
const forbid = (name, from, to) => ({ name, severity: "error", from, to });

module.exports = {
  forbidden: [
    ...Object.entries(ROOMS).map(([room, allowed]) =>
      forbid(
        `${room}-imports`,
        { path: under([room]), pathNot: TEST },
        { dependencyTypes: ["local"], pathNot: [under([room, ...allowed]), "^package\\.json$"] },
      ),
    ),
    forbid("domain-is-pure", { path: "^domain/", pathNot: TEST }, { dependencyTypes: ["core"] }),
    forbid("no-cycles-between-rooms", { path: "^([^/]+)/" }, { circular: true, pathNot: "^$1/" }),
    // An import that does not resolve would slip past every other rule.
    forbid("resolvable", {}, { couldNotResolve: true }),
  ],
  options: {
    doNotFollow: { path: ["node_modules", "^(tests|dist)/", TEST] },
    // Needs the compiler's JavaScript API, which the native TypeScript 7 lacks. So the `typescript` dependency is
    // version 6, and `tsc` comes from `@typescript/native`.
    parser: "tsc",
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["import", "require", "node", "default", "types"],
    },
  },
};
