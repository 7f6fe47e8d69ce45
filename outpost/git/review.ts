import { setTimeout as pause } from "node:timers/promises";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import type { GitAction, GitOutcome, GitState } from "../../domain/git/types.ts";
import { LIMITS } from "../../domain/limits.ts";
import { repositoryTop } from "../files/ignores.ts";
import { commit } from "./commit.ts";
import { push } from "./push.ts";
import { type Place, readStatus } from "./status.ts";

export { digest, readDiff } from "./diff.ts";

const WAIT_MS = 20_000;
/** How long an outcome waits for a Habitat that has lost its connection. */
const KEEP_MS = 10 * 60_000;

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
      setTimeout(() => outcomes.delete(id), KEEP_MS).unref();
    });
  outcomes.set(id, outcome);
  return null;
}

export async function wait(id: string, waitMs = WAIT_MS): Promise<GitOutcome | null> {
  const outcome = outcomes.get(id);
  if (!outcome) throw new AnimaError("NOT_FOUND", "The outpost has restarted, or never got the request.");
  return Promise.race([outcome, pause(waitMs, null, { ref: false })]);
}

export function stop({ root }: Place): null {
  running.get(root)?.stop.abort(new Error("It was stopped before it finished."));
  return null;
}
