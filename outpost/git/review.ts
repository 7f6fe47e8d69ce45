import { setTimeout as pause } from "node:timers/promises";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import type { GitAction, GitOutcome, GitState } from "../../domain/git/types.ts";
import { LIMITS } from "../../domain/limits.ts";
import { repositoryTop } from "../files/ignores.ts";
import { isWithin } from "../sandbox.ts";
import { commit } from "./commit.ts";
import { push } from "./push.ts";
import { type Place, readStatus } from "./status.ts";

export { digest, readDiff } from "./diff.ts";

const WAIT_MS = 20_000;
/** For a Habitat that is away. */
const OUTCOMES_KEPT = 100;
/** An action is in the log before it is here, so a question can overtake its start. */
const STARTING_MS = 2000;

/** By workspace. */
const running = new Map<string, { kind: GitAction["kind"]; stop: AbortController }>();
/** By the action's id. None of them rejects. */
const outcomes = new Map<string, Promise<GitOutcome>>();

export async function state(place: Place): Promise<GitState | null> {
  if (repositoryTop(place.root) === undefined) return null;
  const kind = running.get(place.root)?.kind ?? null;
  return { ...(await readStatus(place)), running: kind };
}

export function start(place: Place, id: string, action: GitAction): null {
  const other = running.get(place.root);
  if (other) throw new AnimaError("CONFLICT", `A ${other.kind} is running in this workspace. Wait, or stop it.`);
  const { kind } = action;
  const stop = new AbortController();
  const tooLong = new Error(`It was stopped after ${LIMITS.gitActionMinutes} minutes.`);
  const deadline = setTimeout(() => stop.abort(tooLong), LIMITS.gitActionMinutes * 60_000).unref();
  running.set(place.root, { kind, stop });
  const work = kind === "push" ? push(place, stop.signal) : commit(place, action.paths, action.message, stop.signal);
  const outcome = work
    .catch((error) => ({ ok: false, summary: `The ${kind} failed.`, output: messageOf(error) }))
    .finally(() => {
      clearTimeout(deadline);
      running.delete(place.root);
    });
  const [oldest] = outcomes.set(id, outcome).keys();
  if (oldest !== undefined && outcomes.size > OUTCOMES_KEPT) outcomes.delete(oldest);
  return null;
}

export async function wait(id: string): Promise<GitOutcome | null> {
  if (!outcomes.has(id)) await pause(STARTING_MS);
  const outcome = outcomes.get(id);
  if (!outcome) throw new AnimaError("NOT_FOUND", "The outpost has restarted, or never got the request.");
  return Promise.race([outcome, pause(WAIT_MS, null, { ref: false })]);
}

export function assertNoneIn(folder: string): void {
  const [, action] = [...running].find(([root]) => isWithin(folder, root)) ?? [];
  if (action) throw new AnimaError("CONFLICT", `A ${action.kind} is running in this worktree. Wait, or stop it.`);
}

export function stop({ root }: Place): null {
  running.get(root)?.stop.abort(new Error("It was stopped before it finished."));
  return null;
}

export async function stopAll(): Promise<void> {
  for (const { stop } of running.values()) stop.abort(new Error("The probe was stopped before it finished."));
  await Promise.all(outcomes.values());
}
