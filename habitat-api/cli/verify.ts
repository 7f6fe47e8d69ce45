import type { Knex } from "knex";
import { streamName } from "../../domain/event.ts";
import { plainText } from "../../domain/text.ts";
import { verifyLog } from "../../events/verify.ts";
import { Conversations } from "../../projections/conversations.ts";
import { withExistingStorage } from "./existing-home.ts";
import { counted } from "./print.ts";

/** Read as they stand: opening the read models might reset them, and they are the witness here. */
async function positionsReached(db: Knex): Promise<Map<string, number>> {
  const conversations = new Conversations(db);
  const [table = ""] = conversations.tables;
  const positions = (await db.schema.hasTable(table)) ? await conversations.positions() : [];
  return new Map([...positions].map(([id, pos]) => [streamName("conversation", id), pos]));
}

export const verify = () =>
  withExistingStorage(async (storage) => {
    const { events, streams, faults } = await verifyLog(storage, await positionsReached(storage.db));
    if (faults.length === 0) {
      console.log(`Verified ${counted(events, "event")} in ${counted(streams, "stream")}: all are intact.`);
      return;
    }
    console.error(plainText(`${faults.join("\n")}\nThe log is damaged. Keep a copy of it, then restore a backup.`));
    process.exitCode = 1;
  });
