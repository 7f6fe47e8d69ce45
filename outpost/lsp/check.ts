import { join } from "node:path";
import { messageOf } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import { type ContentEdit, sha256 } from "../files/commit.ts";
import { relativeTo } from "../sandbox.ts";
import { ApprovalNeeded } from "../tool.ts";
import { type Asking, unlessAborted } from "./asking.ts";
import type { Installed } from "./definitions.ts";
import { Refused } from "./pool.ts";
import { newProblems, type Problem, problemLine, problemsIn } from "./problems.ts";
import type { Edited, Runner } from "./runner.ts";
import { OPEN_DOCUMENTS, type Session } from "./session.ts";
import { decodeSource, readBytes, readSource, type Source } from "./source.ts";

const RECENT_FILES = 5;

/** From the edit's own record, so that nothing need be asked of a server before an edit is made. */
async function textBefore(path: string, edit: ContentEdit): Promise<Source | null | undefined> {
  const now = readBytes(path);
  if (!now || sha256(now) !== edit.after || !("base64" in edit.removed && "base64" in edit.inserted)) return undefined;
  if (edit.before === null) return null;
  const rest = now.subarray(edit.at + Buffer.byteLength(edit.inserted.base64, "base64"));
  return decodeSource(Buffer.concat([now.subarray(0, edit.at), Buffer.from(edit.removed.base64, "base64"), rest]));
}

async function problemsOf(session: Session, paths: string[]): Promise<Map<string, Problem[] | undefined>> {
  const problems = new Map<string, Problem[] | undefined>();
  for (const path of paths) {
    const source = session.sourceOf(path);
    const diagnostics = source && (await session.diagnose(path));
    problems.set(path, source ? diagnostics && problemsIn(source, diagnostics) : []);
  }
  return problems;
}

/** Shows the server the files as they were, then as they are. `undefined` if it has not said. */
async function compare(runner: Runner, session: Session, { unchecked, recent }: Edited) {
  for (const [path, source] of unchecked) {
    if (source) session.show(path, source);
    else await session.open(path);
  }
  await runner.settled(session);
  const others = session.answers ? recent.filter((path) => !unchecked.has(path)) : [];
  for (const path of others) await session.open(path);
  const paths = [...unchecked.keys(), ...others];
  const existing = paths.filter((path) => unchecked.get(path) !== null);
  const before = await problemsOf(session, existing);
  for (const path of unchecked.keys()) await session.open(path);
  const after = await problemsOf(session, paths);
  if ([...before.values(), ...after.values()].includes(undefined)) return undefined;
  const found = paths.flatMap((path) =>
    newProblems(before.get(path) ?? [], after.get(path) ?? []).map((problem) => ({ path, problem })),
  );
  return { found, seen: new Map(paths.map((path) => [path, session.sourceOf(path)])) };
}

type Outcome = Awaited<ReturnType<typeof compare>>;

async function stillOnDisk(seen: Map<string, Source | undefined>): Promise<boolean> {
  for (const [path, source] of seen) if ((await readSource(path))?.text !== source?.text) return false;
  return true;
}

/** A late check that found nothing is where the next can start, which lets a slow server catch up. */
function advance({ unchecked }: Edited, outcome: Outcome): void {
  if (outcome?.found.length !== 0) return;
  for (const [path, source] of outcome.seen) if (source && unchecked.has(path)) unchecked.set(path, source);
}

async function remember(runner: Runner, conversationId: string | undefined, edits: ContentEdit[]): Promise<Edited> {
  const edited: Edited = runner.edited.get(conversationId) ?? { unchecked: new Map(), recent: [] };
  runner.edited.set(conversationId, edited);
  for (const edit of edits.slice(0, OPEN_DOCUMENTS)) {
    const path = join(runner.place.root, edit.path);
    const before = edited.unchecked.has(path) ? undefined : await textBefore(path, edit);
    if (before !== undefined) edited.unchecked.set(path, before);
    edited.recent = [...new Set([path, ...edited.recent])].slice(0, RECENT_FILES + 1);
  }
  for (const path of [...edited.unchecked.keys()].slice(0, -OPEN_DOCUMENTS)) edited.unchecked.delete(path);
  return edited;
}

type ServerEdits = { server: Installed; edits: ContentEdit[] };
/** Says something to the user, and not to the model. */
type Tell = (notice: string) => void;

function consented({ pool, context, config }: Asking, { server, edits }: ServerEdits, tell: Tell): Runner | undefined {
  try {
    return pool.runner(server, context, config);
  } catch (error) {
    if (error instanceof Refused) return undefined;
    if (!(error instanceof ApprovalNeeded)) throw error;
    if (pool.firstMention(server, context)) {
      const how = `To turn that on, tell the agent "run lsp_diagnostics on ${edits[0]?.path}", and allow it.`;
      tell(`The ${server.name} language server can check each edit for errors. ${how}`);
    }
    return undefined;
  }
}

/** What to tell the model after these edits. What is not checked in time is checked with its next edit. */
export async function checkEdits(group: ServerEdits, asking: Asking, tell: Tell) {
  const { server, edits } = group;
  const { context, config } = asking;
  const runner = consented(asking, group, tell);
  if (!runner || runner.givenUp) return "";
  const edited = await remember(runner, context.conversationId, edits);
  if (edited.unchecked.size === 0) return "";
  const notYet = `[The ${server.name} language server has not checked this yet.]`;
  if (runner.overdue > 0) return notYet;

  const taken = { unchecked: new Map(edited.unchecked), recent: edited.recent };
  const job = runner.run((session) => compare(runner, session, taken), new Set(taken.unchecked.keys()));
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), config.diagnosticsSeconds * 1000);
  try {
    const outcome = await unlessAborted(unlessAborted(job, late.signal), context.signal);
    if (!outcome || !(await stillOnDisk(outcome.seen))) return notYet;
    const { found } = outcome;
    edited.unchecked.clear();
    if (found.length === 0) return "";
    const lines = found
      .sort((a, b) => Number(b.problem.isError) - Number(a.problem.isError))
      .slice(0, LIMITS.editDiagnostics)
      .map(({ path, problem }) => problemLine(relativeTo(context.root, path), problem));
    const more = found.length > lines.length ? [`[And ${found.length - lines.length} more.]`] : [];
    return [`New problems (${server.name}):`, ...lines, ...more].join("\n");
  } catch (error) {
    if (!late.signal.aborted && !context.signal.aborted) return `[Not checked. ${messageOf(error)}]`;
    runner.overdue++;
    void job
      .then(
        (outcome) => advance(edited, outcome),
        () => {},
      )
      .then(() => runner.overdue--);
    return notYet;
  } finally {
    clearTimeout(timer);
  }
}
