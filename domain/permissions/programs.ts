import { programName } from "./shell.ts";

const names = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

export const SHELLS = names("sh bash dash ash zsh ksh fish");

/** They take a shell line as an argument. */
export const LINE_RUNNERS = new Set([...SHELLS, ...names("eval trap ssh su watch script flock parallel")]);

/** They run the command that follows their own options. */
export const WRAPPERS = new Set([
  ...LINE_RUNNERS,
  ...names(`env sudo doas command builtin exec nohup nice ionice time timeout stdbuf setsid chroot taskset strace
    busybox xargs find npx bunx uvx`),
]);

/** Their first argument says what they do, and these are the ones that "always" may cover. */
const SUBCOMMANDS = new Map(
  Object.entries({
    git: "status log diff show blame shortlog describe rev-parse ls-files add commit fetch",
    npm: "test t run ci ls outdated",
    pnpm: "test run build lint typecheck",
    yarn: "test run build lint typecheck",
    bun: "test",
    npx: "vitest jest mocha tsc eslint prettier biome",
    cargo: "test build check clippy fmt",
    go: "test build vet fmt",
    dotnet: "test build",
    mvn: "test compile verify package",
    gradle: "test build check",
    "./gradlew": "test build check",
    make: "test build check lint all",
    ruff: "check format",
  }).map(([program, subcommands]) => [program, names(subcommands)]),
);

/** "Always" may cover these by name. Any program not listed might be an interpreter, or destructive. */
const SINGLE_PURPOSE = names("cd ls find echo wc du mkdir which pytest vitest jest mocha tsc eslint mypy rspec");

const ANY_PROGRAM = new RegExp(
  "^--?(out|exec|eval|fix|write|force|delete|config|require|import|loader|plugin|script-shell|node-options|prefix|" +
    "userconfig|globalconfig|registry|toolexec|vettool|ldflags|basetemp|init-script|files0-from)",
  "i",
);

const BY_PROGRAM: [program: RegExp, argument: RegExp][] = [
  [/^find$/, /^-(ok|fprint|fls|follow|L$)/],
  // git takes any unambiguous abbreviation of a long option.
  [/^git$/, /^(--(ou|ext|upl|am|no-ind|cont|prun|fil)|-[a-zA-Z]*[fF]$|-[cCO]|\+)/],
  [/^(go|sort)$/, /^(-[a-z]*o|--?\w*profile|--compress)/],
  [/^make$/, /^-[a-zA-Z]*[fCE]|^--(file|makefile|dir)|=/],
  [/^(sed|awk)$/, /^/],
  [/^rg$/, /^--(pre|hostname-bin)/],
  [/^(npx|pytest|gradle|gradlew)$/, /^(-[cpoI]|--(call|package))/],
  [/^mvn$/, /^[^-].*:/],
  [/^(node|bun|deno|python[\d.]*|ruby|perl|php)$/, /^(-[a-zA-Z]*[ceEprm]|--print|eval$|-$)/],
];

/** Absolute, under `~` or through `..`, alone or as a flag's value. */
const LEAVES_WORKSPACE = /(^|=|^-[a-zA-Z]+)[/~]|(^|[/=]|^-[a-zA-Z]+)\.\.(\/|$)/;

/** Whether an argument makes a program write, run or reach more than its name suggests. */
export function overreaches(path: string, args: readonly string[]): boolean {
  const program = programName(path);
  // Bare `cd` goes home.
  if (program === "cd" && (args.length !== 1 || args[0]?.startsWith("-"))) return true;
  const patterns = [ANY_PROGRAM, LEAVES_WORKSPACE];
  for (const [name, argument] of BY_PROGRAM) if (name.test(program)) patterns.push(argument);
  return args.some((arg) => patterns.some((pattern) => pattern.test(arg)));
}

/** What "always" covers for this command, or nothing when only the exact line is safe to remember. */
export function grantPrefix([program = "", ...args]: readonly string[]): string | undefined {
  if (overreaches(program, args)) return undefined;
  if (SINGLE_PURPOSE.has(program)) return program;
  const [subcommand = "", script = ""] = args;
  if (!SUBCOMMANDS.get(program)?.has(subcommand)) return undefined;
  if (subcommand !== "run") return `${program} ${subcommand}`;
  return /^\w[\w:.-]*$/.test(script) ? `${program} run ${script}` : undefined;
}
