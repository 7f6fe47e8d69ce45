import { allow, ask, deny, denyInPlan, isGranted, type Judgement, type PermissionRequest } from "./judgement.ts";
import { grantPrefix, overreaches, WRAPPERS } from "./programs.ts";
import { isReadOnly, READ_ONLY_EXAMPLES } from "./read-only.ts";
import { findRule, reachOf } from "./restrictions.ts";
import { parseLine, programName, valuesOf, wordsOf } from "./shell.ts";

/** A rule vouches for the words it spells out, but not for further ones that write or run something. */
function ruleCovers(rule: string, words: readonly string[]): boolean {
  const prefix = wordsOf(rule);
  const [program] = prefix;
  if (program === undefined || !prefix.every((word, index) => word === words[index])) return false;
  const rest = words.slice(prefix.length);
  if (rest.length === 0) return true;
  const wrapsAnything = prefix.length === 1 && WRAPPERS.has(programName(program)) && grantPrefix(words) !== program;
  return !wrapsAnything && !overreaches(program, rest);
}

function permit(request: PermissionRequest, words: readonly string[]): string | undefined {
  const rule = request.rules.allow.find((candidate) => ruleCovers(candidate, words));
  if (rule !== undefined) return `rule:${rule}`;
  const prefix = grantPrefix(words);
  return prefix !== undefined && isGranted(request, prefix) ? `grant:${prefix}` : undefined;
}

export function judgeCommand(request: PermissionRequest, text: string, workdir = "."): Judgement {
  const { mode, rules, tool } = request;
  const restricted = rules.deny.length + rules.ask.length > 0;
  if (mode === "auto" && !restricted) return allow("mode:auto");

  const line = parseLine(text);
  const reach = restricted ? reachOf(line) : { commands: [], hidden: false };
  const denied = findRule(reach, rules.deny);
  if (denied?.certain) return deny(`The user's rules forbid \`${denied.rule}\`. Do not try it another way.`);

  const commands = line.commands.map(valuesOf);
  const atRoot = /^(\.\/?)?$/.test(workdir) && !commands.some(([name]) => /^(cd|pushd|popd)$/.test(name ?? ""));
  const others = commands.filter((words) => !isReadOnly(words, atRoot));
  if (mode === "plan" && (line.obstacle || others.length > 0)) {
    return denyInPlan(`only ${READ_ONLY_EXAMPLES} run, in the workspace root and with no path`);
  }

  // No grant outranks a rule, so none is offered.
  const held = denied ?? findRule(reach, rules.ask);
  if (held) return ask(`The command ${held.certain ? "runs" : "might run"} \`${held.rule}\`, which a rule restricts.`);
  if (mode === "auto") return allow("mode:auto");
  if (!line.obstacle && others.length === 0) return allow("read-only");
  if (isGranted(request, text)) return allow(`grant:${text}`);

  const askFor = (reason: string, patterns: string[]) =>
    ask(
      reason,
      [...new Set(patterns)].map((pattern) => ({ tool: tool.name, pattern })),
    );
  if (line.obstacle) return askFor(`The command ${line.obstacle}.`, [text]);

  const permits = others.map((words) => permit(request, words));
  const prefixes = others.filter((_, index) => permits[index] === undefined).map(grantPrefix);
  if (prefixes.length === 0) return allow([...new Set(permits)].join(", "));
  return askFor("The command needs approval.", prefixes.every((prefix) => prefix !== undefined) ? prefixes : [text]);
}
