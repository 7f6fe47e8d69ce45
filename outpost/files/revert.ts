import { readdirSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import type { RequestParams, RequestReply, RevertStep } from "../../domain/outpost/protocol.ts";
import { pacer } from "../pace.ts";
import { entryAt, homeTest, isWithin, type ResolvedPath, relativeTo, resolvePath } from "../sandbox.ts";
import { commitMove, exclusively, readEntry, sha256, writeContent } from "./commit.ts";
import { checkSteps, opposite } from "./revert-check.ts";

interface Place {
  root: string;
  home: string;
}

/** Replaces `cut` bytes by `parts`. */
interface Splice {
  cut: number;
  parts: Buffer[];
}

/** One change on disk. For content, the splices lead in turn from the step's `before` to its `after`. */
interface Action {
  step: RevertStep;
  splices: (Partial<Splice> & { at: number })[];
}

const STAGED_MS = 120_000;
const staged = new Map<string, { splices: Map<number, Splice>; expiry: NodeJS.Timeout }>();
/** The `key` of the last request that was carried out in each workspace. */
const finished = new Map<string, string>();

export function stageBytes({ upload, pieces }: RequestParams<"stageBytes">): null {
  const held = staged.get(upload) ?? {
    splices: new Map<number, Splice>(),
    expiry: setTimeout(() => staged.delete(upload), STAGED_MS).unref(),
  };
  staged.set(upload, held);
  held.expiry.refresh();
  for (const { step, cut, base64 } of pieces) {
    const parts = held.splices.get(step)?.parts ?? [];
    held.splices.set(step, { cut, parts: [...parts, Buffer.from(base64, "base64")] });
  }
  return null;
}

function takeStaged(upload: string): Map<number, Splice> {
  const held = staged.get(upload);
  clearTimeout(held?.expiry);
  staged.delete(upload);
  return held?.splices ?? new Map();
}

/** Goes by the names alone, because a step's folders may be elsewhere until the steps before it are taken. */
function touchedBy(steps: RevertStep[], place: Place): ResolvedPath[] {
  const inHome = homeTest(place);
  return [...new Set(steps.flatMap((step) => (step.kind === "move" ? [step.path, step.to] : step.path)))].map(
    (path) => {
      const absolute = join(place.root, path);
      const plain = isWithin(place.root, absolute) && relativeTo(place.root, absolute) === path;
      if (plain && !inHome(absolute) && !isWithin(absolute, place.home) && path !== ".")
        return { absolute, relative: path };
      throw new AnimaError("FORBIDDEN", `${path} is outside the workspace, or is Anima's own data.`);
    },
  );
}

/** `rmdir` refuses whatever holds a file. */
function removeEmptyFolders(absolute: string): void {
  if (!entryAt(absolute)?.isDirectory()) return;
  for (const name of readdirSync(absolute)) removeEmptyFolders(join(absolute, name));
  rmdirSync(absolute);
}

/** The folders that were made for an entry go with it, unless something else is in them by now. */
function removeMadeFolders({ root }: Place, { path, madeFolder }: RevertStep): void {
  try {
    for (
      let folder = dirname(path);
      madeFolder && `${folder}/`.startsWith(`${madeFolder}/`);
      folder = dirname(folder)
    ) {
      rmdirSync(join(root, folder));
    }
  } catch {
    // Not empty.
  }
}

const inPlace = (step: RevertStep | undefined): step is RevertStep & { kind: "content" } =>
  step?.kind === "content" && step.before !== null && step.after !== null && !step.symlink;

/** Edits of one file that follow each other become one write. */
function actionsOf(steps: RevertStep[], done: number, splices: Map<number, Splice>): Action[] {
  const actions: Action[] = [];
  for (const [index, step] of steps.entries()) {
    if (index < done) continue;
    const own = step.kind === "content" ? [{ at: step.at, ...splices.get(index) }] : [];
    const last = actions.at(-1);
    if (last && inPlace(last.step) && inPlace(step) && last.step.path === step.path) {
      last.step = { ...last.step, after: step.after };
      last.splices.push(...own);
    } else actions.push({ step, splices: own });
  }
  return actions;
}

/** Returns the action that takes this one back. */
async function take(place: Place, { step, splices }: Action, pace: ReturnType<typeof pacer>): Promise<Action> {
  // The user asked for this, and it only repeats or reverses what was allowed before.
  const resolve = (path: string) =>
    resolvePath({ ...place, mode: "auto", approved: [] }, join(place.root, path), "write", { follow: false });
  await pace();
  const file = resolve(step.path);
  if (step.kind === "move") {
    const to = resolve(step.to);
    if (entryAt(to.absolute)?.ino !== entryAt(file.absolute)?.ino) removeEmptyFolders(to.absolute);
    commitMove(file, to);
    return { step: opposite(step), splices: [] };
  }
  if (step.before === null) removeEmptyFolders(file.absolute);
  const { mode, symlink } = step;
  const before = readEntry(file, symlink);
  let bytes = before ?? Buffer.alloc(0);
  const back: Action["splices"] = [];
  for (const { at, cut = 0, parts } of splices) {
    if (!parts) throw new Error("its content did not arrive");
    const inserted = Buffer.concat(parts);
    back.push({ at, cut: inserted.length, parts: [Buffer.from(bytes.subarray(at, at + cut))] });
    bytes = Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + cut)]);
    await pace();
  }
  const after = step.after === null ? null : bytes;
  if (sha256(before) !== step.before || sha256(after) !== step.after)
    throw new Error("it is not as the log describes it");
  // Resolved again, since other work has run meanwhile.
  writeContent(resolve(step.path), { before, after, mode, symlink });
  return { step: opposite(step), splices: back.reverse() };
}

async function takeAll(place: Place, actions: Action[]): Promise<void> {
  const pace = pacer();
  const wayBack: Action[] = [];
  for (const action of actions) {
    try {
      wayBack.push(await take(place, action, pace));
      action.splices = [];
      removeMadeFolders(place, action.step);
    } catch (error) {
      const problem = `${action.step.path} could not be changed: ${messageOf(error)}.`;
      try {
        for (const back of wayBack.reverse()) await take(place, back, pace);
      } catch {
        throw new AnimaError("CONFLICT", `${problem} Some files were changed: fix that and repeat the request.`);
      }
      throw new AnimaError("CONFLICT", `${problem} Nothing was changed.`);
    }
  }
}

/** Takes all of the steps or none. Without `upload`, it only says what is in the way. */
export function revertFiles(
  place: Place,
  { steps, key, upload }: RequestParams<"revertFiles">,
): Promise<RequestReply<"revertFiles">> {
  const splices = upload === undefined ? undefined : takeStaged(upload);
  return exclusively(touchedBy(steps, place), async () => {
    const { done, conflicts } = checkSteps(place.root, steps, finished.get(place.root) === key);
    if (splices && conflicts.length === 0) {
      const actions = actionsOf(steps, done, splices);
      splices.clear();
      await takeAll(place, actions);
      finished.set(place.root, key);
    }
    return { conflicts };
  });
}
