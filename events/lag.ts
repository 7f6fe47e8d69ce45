import type { Storage } from "./storage.ts";

/** The age in seconds of the oldest event that a follower has yet to handle; 0 when it is caught up. */
export async function lagOf({ db, log }: Pick<Storage, "db" | "log">, checkpoint: string): Promise<number> {
  const row: { cursor: string | null } | undefined = await db("checkpoints")
    .where({ name: checkpoint })
    .first("cursor");
  const [oldest] = (await log.readAll(row?.cursor ?? null, 1)).events;
  return oldest ? Math.max(0, Date.now() - Date.parse(oldest.at)) / 1000 : 0;
}
