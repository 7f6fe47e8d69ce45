import { jsonEvent } from "@eventstore/db-client";
import type { Knex } from "knex";
import { AnimaError, hasCode } from "../../domain/errors.ts";
import { SettingsTable } from "../sql/settings.ts";
import { Connection } from "./connection.ts";
import { EventStoreLog } from "./eventstore-log.ts";
import { IN_EVENTSTORE } from "./setting.ts";

/** Marks the server as this Habitat's log, the first time, and from then on accepts no other. */
async function pair(settings: SettingsTable, habitats: Connection, habitatId: string): Promise<void> {
  if (await settings.get(IN_EVENTSTORE)) {
    if (await habitats.last(habitatId)) return;
    throw new AnimaError(
      "CONFLICT",
      "This Habitat's events are in another EventStoreDB, or this one has lost them. Check ANIMA_EVENTSTORE_URL.",
    );
  }
  await habitats.append(habitatId, 0, [jsonEvent({ type: "HabitatCreated", data: {} })]).catch((error) => {
    // Another node is starting too.
    if (!hasCode(error, "CONFLICT")) throw error;
  });
  await settings.set(IN_EVENTSTORE, true);
}

export async function openEventStore(url: string, db: Knex): Promise<EventStoreLog> {
  if (await db("events").first("seq")) {
    throw new AnimaError(
      "CONFLICT",
      "This Habitat's events are in its SQL database. Unset ANIMA_EVENTSTORE_URL, or use a new database or ANIMA_HOME.",
    );
  }
  const settings = new SettingsTable(db);
  const habitatId = String(await settings.get("habitat_id"));
  await pair(settings, new Connection(url, "anima-"), habitatId);
  return new EventStoreLog(new Connection(url, `anima-${habitatId}/`), db);
}
