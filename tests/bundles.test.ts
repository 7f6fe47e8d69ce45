import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { BINARIES } from "../deploy/build/bundle.ts";
import manifest from "../package.json" with { type: "json" };
import { binary, metafile } from "./support/build.ts";

const HABITAT = [
  /^commands\//,
  /^events\//,
  /^projections\//,
  /^habitat-api\//,
  /node_modules\/fastify\//,
  /node_modules\/knex\//,
  /^better-sqlite3$/,
];
const TOOLS = [/^outpost\//, /^probe\//, /^@vscode\/ripgrep$/];

/** Every file that went into any chunk, and every package that a chunk loads from outside. */
function contents(name) {
  const { inputs, outputs } = metafile(name);
  const outside = Object.values(outputs).flatMap(({ imports }) => imports.filter(({ external }) => external));
  return [...Object.keys(inputs), ...outside.map(({ path }) => path)];
}
const found = (name, patterns) => patterns.filter((pattern) => contents(name).some((path) => pattern.test(path)));

describe("the built bundles", () => {
  it("keep the Habitat out of the probe", () => expect(found("anima-probe", HABITAT)).toEqual([]));

  it("keep the Habitat and tool execution out of the client", () =>
    expect(found("anima-client", [...HABITAT, ...TOOLS])).toEqual([]));

  it("keep tool execution out of the Habitat", () => expect(found("anima", TOOLS)).toEqual([]));

  it("show each banned part where it belongs, so the bans can fail", () => {
    expect(found("anima", HABITAT)).toEqual(HABITAT);
    expect(found("anima-probe", TOOLS)).toEqual(TOOLS);
  });

  it.each(BINARIES)("refuse to run %s on an older Node", (name) => {
    const older = 'data:text/javascript,Object.defineProperty(process.versions, "node", { value: "25.9.0" })';
    const result = spawnSync(process.execPath, ["--import", older, binary(name), "--version"], {
      env: {},
      encoding: "utf8",
    });
    expect(result).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("needs Node 26 or later") });
  });

  it("never import node:http as a module, which would load its WebSocket", () => {
    const imports = BINARIES.flatMap((name) => Object.values(metafile(name).outputs)).flatMap(({ imports }) => imports);
    const kinds = imports.filter(({ path }) => /^(node:)?http$/.test(path)).map(({ kind }) => kind);
    expect(new Set(kinds)).toEqual(new Set(["require-call"]));
  });

  it("load from outside exactly the packages that an install brings", () => {
    const outside = BINARIES.flatMap(contents).filter((path) => path in manifest.devDependencies);
    expect(outside).toEqual([]);
    const installed = Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies });
    expect(BINARIES.flatMap(contents)).toEqual(expect.arrayContaining(installed));
  });

  it.each(["anima-probe", "anima-client"])("have no chunk of %s that its metafile leaves out", (name) => {
    const folder = dirname(binary(name));
    const chunks = readdirSync(folder).filter((file) => file.startsWith(`${name}.`) && file.endsWith(".js"));
    const described = Object.keys(metafile(name).outputs).map((path) => join(folder, path.split("/").at(-1)));
    expect(chunks.map((file) => join(folder, file)).sort()).toEqual(described.sort());
  });
});
