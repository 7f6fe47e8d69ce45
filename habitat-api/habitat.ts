import { Agent } from "../commands/agent/agent.ts";
import { createModels } from "../commands/agent/model/models.ts";
import { Conversation } from "../commands/conversation.ts";
import { Outpost } from "../commands/outpost.ts";
import { Registry } from "../commands/registry.ts";
import type { Services } from "../commands/services.ts";
import { keepLeases } from "../commands/ssh/leases.ts";
import { World } from "../commands/worlds/world.ts";
import { acquireLock, type Lock } from "../deploy/home/lock.ts";
import { privateFolder } from "../deploy/home/paths.ts";
import { AnimaError } from "../domain/errors.ts";
import type { Relay } from "../events/kafka/relay.ts";
import { kafkaTarget } from "../events/kafka/settings.ts";
import { Scrubber } from "../events/sql/scrubber.ts";
import type { Storage } from "../events/storage.ts";
import { openReadModels } from "../projections/read-models.ts";
import { releaseOutposts } from "./cluster/adopt.ts";
import { configReader, type HabitatConfig, lockFile, openHomeStorage, storageOf } from "./config.ts";
import { OutpostGateway } from "./outpost-gateway.ts";
import { SavedModels } from "./saved-models.ts";
import { Tokens } from "./tokens.ts";

/** Everything but the HTTP server. */
export interface Habitat extends Services {
  id: string;
  storage: Storage;
  tokens: Tokens;
  savedModels: SavedModels;
  links: OutpostGateway;
  /** With Kafka. */
  relay?: Relay;
  config(): HabitatConfig;
  /** Stops running turns, which the next start resumes. */
  pause(): Promise<void>;
  close(): Promise<void>;
}

/** SQLite serves one Habitat: two would both run every open turn. */
export async function lockHome(home: string): Promise<Lock> {
  const lock = await acquireLock(lockFile(privateFolder(home)));
  if ("release" in lock) return lock;
  throw new AnimaError(
    "CONFLICT",
    `Another Habitat (pid ${lock.heldBy}) is already running on ${home}. Use it, stop it, or set ANIMA_HOME to another folder.`,
  );
}

const QUIET_MS = 5000;

export async function openHabitat(home: string, report: Services["report"]): Promise<Habitat> {
  const config = configReader(home);
  const kafka = kafkaTarget(config(), process.env);
  const lock = "sqliteFile" in storageOf(home) ? await lockHome(home) : undefined;
  const storage = await openHomeStorage(home);
  const { log, blobs, cluster } = storage;
  const views = await openReadModels(storage);
  let lastAppend = 0;
  log.watch(null, () => {
    lastAppend = Date.now();
  });
  const scrubber = new Scrubber(storage.db, storage.settings, {
    catchUp: () => views.follower.catchUp(),
    isQuiet: () => Date.now() - lastAppend > QUIET_MS,
    onError: (error) => report(error, "clearing deleted content from the disk"),
  });
  await scrubber.resume();
  const savedModels = await SavedModels.load(storage);
  const closing = new AbortController();
  const habitat: Habitat = {
    id: String(await storage.settings.get("habitat_id")),
    storage,
    log,
    cluster,
    blobs,
    views,
    config,
    scrubber,
    report,
    tokens: new Tokens(storage.db),
    conversations: new Registry((id) => new Conversation(log, id).load(), !!cluster),
    outposts: new Registry((id) => new Outpost(log, id).load(), !!cluster),
    worlds: new Registry((id) => new World(log, id).load(), !!cluster),
    savedModels,
    models: createModels({
      settings: async () => savedModels.under(config()),
      env: process.env,
      loadBlob: (hash) => blobs.get(hash),
    }),
    rules: () => config().permissions,
    get links() {
      return gateway;
    },
    get turns() {
      return agent;
    },
    pause: () => agent.stop(),
    async close() {
      closing.abort();
      scrubber.close();
      await agent.stop();
      await habitat.relay?.close();
      await cluster?.close();
      await releaseOutposts(habitat).catch((error) => report(error, "stopping"));
      await views.follower.close();
      await storage.close();
      lock?.release();
    },
  };
  const gateway: OutpostGateway = new OutpostGateway(habitat);
  const agent: Agent = new Agent(habitat);
  await cluster?.join((error) => report(error, "listening to the database"));
  // Until now this node heard nothing of what others saved.
  if (cluster) await savedModels.reload();
  await releaseOutposts(habitat).catch((error) => report(error, "starting"));
  views.follower.follow((error) => report(error, "updating the read models"));
  void keepLeases(habitat, () => views.conversations.outpostsWithOpenTurn(), closing.signal);
  if (kafka) {
    const { Relay } = await import("../events/kafka/relay.ts");
    habitat.relay = new Relay(storage, kafka, habitat.id, (error) => report(error, "relaying events to Kafka"));
  }
  return habitat;
}
