import type { Storage } from "../events/storage.ts";
import { Audit } from "./audit.ts";
import { Conversations } from "./conversations.ts";
import { Follower } from "./follower.ts";
import { Messages } from "./messages.ts";
import { Notes } from "./notes.ts";
import { Outposts } from "./outposts.ts";
import { Worlds } from "./worlds.ts";

/** Raise this with any change to a projection's tables, or to a fold whose result they store. */
const REVISION = 12;
/** A text leaves the search index by being tokenised again, which only the same Unicode tables do in the same way. */
const VERSION = REVISION * 1000 + Math.round(Number(process.versions.unicode) * 10);

export async function openReadModels(storage: Storage) {
  const { db, log } = storage;
  const conversations = new Conversations(db);
  const views = {
    conversations,
    messages: new Messages(db, log, conversations),
    outposts: new Outposts(db),
    worlds: new Worlds(db),
    notes: new Notes(db),
    audit: new Audit(db),
  };
  const follower = new Follower(storage, Object.values(views), VERSION);
  await follower.open();
  return { ...views, follower };
}

export type ReadModels = Awaited<ReturnType<typeof openReadModels>>;
