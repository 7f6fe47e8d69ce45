import { posix } from "node:path";
import { z } from "zod";
import { pathsOf } from "../../domain/conversation/edit-ledger.ts";
import { AnimaError } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { RequestParams } from "../../domain/outpost/protocol.ts";
import { worktreeRemoved } from "../../domain/outpost/worktrees.ts";
import { findTool } from "../../domain/tools/catalogue.ts";
import type { Bytes, FileEdit } from "../../domain/tools/result.ts";
import type { Conversation } from "../conversation.ts";
import { newId } from "../ids.ts";
import type { Services } from "../services.ts";
import { stepOf } from "./plan.ts";

/** Far below the 16 MiB of unsent data at which mercurius ends a socket. */
const PIECE_BYTES = 1024 * 1024;

function placeOf({ state }: Conversation) {
  if (!state.outpostInstanceId || !state.workspace)
    throw new AnimaError("BAD_INPUT", "This conversation has no workspace.");
  const { worktree } = state.workspace;
  if (worktree?.removed) throw new AnimaError("CONFLICT", worktreeRemoved(worktree));
  return { instanceId: state.outpostInstanceId, workspaceRoot: state.workspace.root };
}

async function load({ blobs }: Services, bytes: Bytes): Promise<Buffer> {
  const loaded = "base64" in bytes ? Buffer.from(bytes.base64, "base64") : await blobs.get(bytes.blob);
  if (!loaded) throw new AnimaError("STORAGE_ERROR", "The stored content of an edit is missing. Nothing was changed.");
  return loaded;
}

/** Sends what the edits insert, a little at a time, and returns the name under which the outpost holds it. */
async function sendBytes(services: Services, instanceId: string, edits: FileEdit[]): Promise<string> {
  const upload = newId();
  const pieces: RequestParams<"stageBytes">["pieces"] = [];
  let waiting = 0;
  const flush = () => {
    waiting = 0;
    return services.links.request(instanceId, "stageBytes", { upload, pieces: pieces.splice(0) });
  };
  for (const [step, edit] of edits.entries()) {
    if (edit.kind === "move") continue;
    const cut = (await load(services, edit.removed)).length;
    const inserted = await load(services, edit.inserted);
    for (let at = 0; at === 0 || at < inserted.length; at += PIECE_BYTES) {
      const base64 = inserted.toString("base64", at, at + PIECE_BYTES);
      pieces.push({ step, cut, base64 });
      waiting += base64.length;
      if (waiting >= PIECE_BYTES) await flush();
    }
  }
  await flush();
  return upload;
}

/** Has the outpost `check` the edits, or `make` all of them or none. Returns the paths in the way. */
export async function onOutpost(
  services: Services,
  conversation: Conversation,
  edits: FileEdit[],
  action: "check" | "make",
): Promise<string[]> {
  if (edits.length === 0) return [];
  if (edits.length > LIMITS.undoneEdits) {
    throw new AnimaError(
      "BAD_INPUT",
      `That is ${edits.length} edits. At most ${LIMITS.undoneEdits} can be taken back at once.`,
    );
  }
  const { instanceId, workspaceRoot } = placeOf(conversation);
  const steps = edits.map(stepOf);
  const key = `${conversation.id}:${conversation.ledger.changedAt}:${steps.length}:${steps[0]?.path}`;
  const upload = action === "make" ? await sendBytes(services, instanceId, edits) : undefined;
  return (await services.links.request(instanceId, "revertFiles", { workspaceRoot, steps, key, upload })).conflicts;
}

const editArgs = z.object({ path: z.string().default("AGENTS.md"), to: z.string().optional() });

/** The absolute paths that a running turn has edited or is about to. */
function beingEdited({ state: { turn, workspace }, ledger }: Conversation): string[] {
  if (!turn || !workspace) return [];
  const asked = turn.calls
    .filter(({ name }) => findTool(name)?.effect === "edit")
    .flatMap(({ args }) => Object.values(editArgs.safeParse(args).data ?? {}));
  return [...pathsOf(ledger.ofTurn(turn.id)), ...asked].map((path) => posix.resolve(workspace.root, path));
}

/** Those of `paths` that another conversation's running turn is editing, or that hold or lie in what it is editing. */
export async function editedElsewhere(services: Services, conversation: Conversation, paths: string[]) {
  if (paths.length === 0) return [];
  const { instanceId, workspaceRoot } = placeOf(conversation);
  await services.views.follower.catchUp();
  const others = (await services.views.conversations.withOpenTurn())
    .map(({ id }) => id)
    .filter((id) => id !== conversation.id);
  const here = (other: Conversation) => (other.state.outpostInstanceId === instanceId ? beingEdited(other) : []);
  const busy = (await Promise.all(others.map((id) => services.conversations.use(id, here)))).flat();
  return paths.filter((path) => {
    const own = posix.resolve(workspaceRoot, path);
    return busy.some((other) => `${other}/`.startsWith(`${own}/`) || own.startsWith(`${other}/`));
  });
}
