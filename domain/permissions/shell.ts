import { type Command, forEachChild, parse, type Redirect, type SyntaxNode } from "unbash";

export interface ShellWord {
  /** Without its quotes. */
  value: string;
  /** False when the shell would expand it, so that its value is known only at run time. */
  literal: boolean;
}

export interface SimpleCommand {
  words: ShellWord[];
  /** Here-documents and here-strings. */
  stdin: string[];
}

export interface ShellLine {
  /** Every command, however deeply nested. */
  commands: SimpleCommand[];
  malformed: boolean;
  /** Why the line is more than literal commands joined by `;`, `&&`, `||` and `|`, if it is. */
  obstacle?: string;
}

type NodeType = SyntaxNode["type"];

const LITERAL = new Set<NodeType>(["Word", "Literal", "SingleQuoted", "DoubleQuoted"]);
const PLAIN = new Set<NodeType>([...LITERAL, "Script", "AndOr", "Pipeline", "Command", "FileDescriptor"]);

const OBSTACLES: Partial<Record<NodeType, string>> = {
  Assignment: "sets a variable",
  CommandExpansion: "has a substitution",
  ProcessSubstitution: "has a substitution",
  SimpleExpansion: "expands a variable",
  ParameterExpansion: "expands a variable",
  Glob: "has a wildcard",
};

const touchesNoFile = ({ operator, target }: Redirect): boolean =>
  operator === ">&" ? /^[12]$/.test(target?.text ?? "") : /^[<>]$/.test(operator) && target?.text === "/dev/null";

function obstacleIn(node: SyntaxNode): string | undefined {
  if (node.type === "Statement") return node.background ? "leaves a command running" : undefined;
  if (node.type === "Redirect") return touchesNoFile(node) ? undefined : "redirects to or from a file";
  return PLAIN.has(node.type) ? undefined : (OBSTACLES[node.type] ?? "is more than a list of plain commands");
}

function isLiteral(node: SyntaxNode): boolean {
  let literal = LITERAL.has(node.type) || node.type === "AnsiCQuoted";
  forEachChild(node, (child) => {
    literal &&= isLiteral(child);
  });
  return literal;
}

function simpleCommand({ name, args, redirects }: Command): SimpleCommand {
  return {
    words: (name ? [name, ...args] : []).map((word) => ({
      value: word.type === "Word" ? word.value : word.text,
      literal: isLiteral(word),
    })),
    stdin: redirects.flatMap((redirect) => {
      if (redirect.type === "HereDoc") return [redirect.body.text];
      return redirect.type === "HereString" && redirect.target ? [redirect.target.value] : [];
    }),
  };
}

export function parseLine(text: string): ShellLine {
  const line: ShellLine = { commands: [], malformed: false };
  // They can make a line look different, in an approval prompt, from what the shell reads.
  if (/[^\P{C}\n\t]/u.test(text)) line.obstacle = "has control characters";
  const pending: SyntaxNode[] = [parse(text)];
  for (const node of pending) {
    if (node.type === "Script" && node.errors?.length) line.malformed = true;
    if (node.type === "Command") line.commands.push(simpleCommand(node));
    line.obstacle ??= obstacleIn(node);
    forEachChild(node, (child) => pending.push(child));
  }
  if (line.malformed) line.obstacle = "could not be parsed";
  return line;
}

export const valuesOf = ({ words }: SimpleCommand): string[] => words.map(({ value }) => value);

/** A rule's words, quoted as in a shell. */
export const wordsOf = (rule: string): string[] => parseLine(rule).commands.slice(0, 1).flatMap(valuesOf);

export const programName = (path: string): string => path.slice(path.lastIndexOf("/") + 1).toLowerCase();
