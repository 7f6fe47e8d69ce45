import { LINE_RUNNERS, SHELLS, WRAPPERS } from "./programs.ts";
import { parseLine, programName, type ShellLine, type ShellWord, wordsOf } from "./shell.ts";

/** Everything a line might run. `deny` and `ask` rules are matched against this, so it errs towards too much. */
export interface Reach {
  commands: ShellWord[][];
  /** The line also runs something that cannot be read from it. */
  hidden: boolean;
}

const MAX_DEPTH = 4;
const MAX_WRAPPED_WORDS = 200;

const isFlag = (word: string) => /^-./.test(word);

export function reachOf(line: ShellLine, reach: Reach = { commands: [], hidden: false }, depth = 0): Reach {
  const descend = (text: string) => {
    if (depth < MAX_DEPTH) reachOf(parseLine(text), reach, depth + 1);
    else reach.hidden = true;
  };
  reach.hidden ||= line.malformed;
  for (const { words, stdin } of line.commands) {
    reach.commands.push(words);
    const programs = words.map(({ value }) => programName(value));
    if (!WRAPPERS.has(programs[0] ?? "")) continue;
    if (words.length > MAX_WRAPPED_WORDS) {
      reach.hidden = true;
      continue;
    }
    const added = programs.includes("xargs") ? [{ value: "", literal: false }] : [];
    // Each wrapper has its own options, so any later word may be where the command starts.
    for (let start = 1; start < words.length; start++) reach.commands.push([...words.slice(start), ...added]);

    const splits = programs.includes("env") && words.some(({ value }) => /^(-\w*S|--split)/.test(value));
    const runner = splits ? programs.indexOf("env") : programs.findIndex((program) => LINE_RUNNERS.has(program));
    if (runner < 0) continue;
    const args = words.slice(runner + 1).map(({ value }) => value.replace(/^(-\w*S|--split-string=)/, ""));
    for (const text of programs[runner] === "eval" ? [args.join(" ")] : [...args, ...stdin]) descend(text);
    const readsPipe = args.every((arg) => arg.startsWith("-") || arg === "/dev/stdin") || args.includes("-s");
    if (SHELLS.has(programs[runner] ?? "") && readsPipe && stdin.length === 0) reach.hidden = true;
  }
  return reach;
}

/** `-rf` is also found in `-fr` and `-r -f`. */
function hasFlag(args: readonly ShellWord[], flag: string): boolean {
  if (args.some(({ value }) => value === flag || value.startsWith(`${flag}=`))) return true;
  const letters = args.flatMap(({ value }) => (/^-\w+$/.test(value) ? [value] : [])).join("");
  return /^-\w+$/.test(flag) && [...flag].every((letter) => letters.includes(letter));
}

type Match = "yes" | "maybe" | "no";

/** The rule's flags may stand anywhere. Its other words come first and in order, after any options. */
function match([name, ...args]: readonly ShellWord[], [program = "", ...rest]: readonly string[]): Match {
  if (!name) return "no";
  if (!name.literal) return "maybe";
  if (programName(name.value) !== programName(program)) return "no";
  const wanted = rest.filter((word) => !isFlag(word));
  let afterFlag = false;
  for (const { value, literal } of args) {
    if (wanted.length === 0) break;
    if (value === wanted[0]) wanted.shift();
    else if (!isFlag(value) && !afterFlag) return literal ? "no" : "maybe";
    afterFlag = isFlag(value);
  }
  if (wanted.length === 0 && rest.filter(isFlag).every((flag) => hasFlag(args, flag))) return "yes";
  return args.every(({ literal }) => literal) ? "no" : "maybe";
}

/** The first rule that the line certainly meets, or else the first that it might. */
export function findRule(reach: Reach, rules: readonly string[]): { rule: string; certain: boolean } | undefined {
  let possible: string | undefined;
  for (const rule of rules) {
    const words = wordsOf(rule);
    const matches = reach.commands.map((command) => match(command, words));
    if (matches.includes("yes")) return { rule, certain: true };
    if (reach.hidden || matches.includes("maybe")) possible ??= rule;
  }
  return possible === undefined ? undefined : { rule: possible, certain: false };
}
