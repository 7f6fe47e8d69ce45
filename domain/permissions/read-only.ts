// Every flag is listed, and no command may name a file: only the outpost can tell where a path really leads.

const REVISION = String.raw`( \w[\w./~^-]*)?`;
const SUMMARY = "--(stat|shortstat|numstat|name-only|name-status)";
const DIFF_FLAGS = `( (${SUMMARY}|--cached|--staged))*`;
const LOG_FLAGS = String.raw`( (${SUMMARY}|--graph|--decorate|--all|-\d+|-n ?\d+))*`;

const exactly = (...forms: string[]) => new RegExp(`^(${forms.join("|")})$`);

/** These read only what is piped to them, or nothing. */
const ANYWHERE = exactly(
  "pwd",
  "true",
  "wc( -[lwcm]+)*",
  String.raw`(head|tail)( -\d+| -[nc] ?\d+)?`,
  String.raw`grep( -[ivEFcnwo]+)* [^-\s]\S*`,
);

/** Another folder may be a link out of the workspace, or a repository whose config makes git run a program. */
const AT_ROOT = exactly(
  String.raw`ls( -[1aAlhtrSFR]+)*( \./?)?`,
  "git status( (-[sb]+|--short|--branch|--porcelain))*",
  "git branch( (-[arv]+|--list|--show-current))*",
  "git ls-files",
  "git rev-parse( --abbrev-ref| --short)? HEAD",
  `git diff(?=.* ${SUMMARY})${DIFF_FLAGS}${REVISION}${DIFF_FLAGS}`,
  `git log${LOG_FLAGS} --oneline${LOG_FLAGS}${REVISION}`,
);

export const READ_ONLY_EXAMPLES = "ls, pwd, git status, git branch, git log --oneline and git diff --stat";

/** Longer than any real use, and it bounds the matching. */
const MAX_LENGTH = 300;

export function isReadOnly(words: readonly string[], atRoot: boolean): boolean {
  const text = words.map((word) => word.replace(/\s/g, "_")).join(" ");
  if (text.length > MAX_LENGTH) return false;
  return ANYWHERE.test(text) || (atRoot && !text.includes("/..") && AT_ROOT.test(text));
}
