// Keeps an audit trail of a Habitat's events in a SQLite file: who did what, and when, but not what was said.
// ANIMA_KAFKA_BROKERS=host:port node audit-consumer.mjs audit.db
import { randomUUID } from "node:crypto";
import Database from "better-sqlite3";
import { Kafka, logLevel } from "kafkajs";

const [file] = process.argv.slice(2);
const brokers = process.env.ANIMA_KAFKA_BROKERS?.split(/[\s,]+/).filter(Boolean);
if (!file || !brokers?.length) {
  console.error("Usage: ANIMA_KAFKA_BROKERS=host:port node audit-consumer.mjs FILE");
  process.exit(2);
}

const db = new Database(file);
db.pragma("journal_mode = wal");
// Rows must be on disk before their offsets are committed.
db.pragma("synchronous = full");
db.exec(`create table if not exists trail (id text primary key, habitat, stream, pos integer, type, at, actor);
         create table if not exists consumer (group_id text)`);
// The group belongs to the file, so a new file starts from the beginning of the topic.
db.prepare("insert into consumer select ? where not exists (select 1 from consumer)").run(
  `anima-audit-${randomUUID()}`,
);
const groupId = db.prepare("select group_id from consumer").pluck().get();

// Delivery is at least once: the primary key drops repeats.
const insert = db.prepare("insert or ignore into trail values (@id, @habitat, @stream, @pos, @type, @at, @actor)");
const record = db.transaction((messages) => {
  for (const { value } of messages) insert.run(JSON.parse(value));
});

const kafka = new Kafka({ brokers, logLevel: logLevel.ERROR });
const consumer = kafka.consumer({ groupId, maxWaitTimeInMs: 500 });
for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => consumer.disconnect().then(() => process.exit()));
await consumer.connect();
await consumer.subscribe({ topics: ["anima.events"], fromBeginning: true });
await consumer.run({ eachBatch: async ({ batch }) => record(batch.messages) });
