import { hash, randomInt } from "node:crypto";
import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Knex } from "knex";
import pg from "pg";
import { StorageOutage } from "../../domain/errors.ts";
import type { Cluster, Delivery, LockMode } from "../cluster.ts";
import { LOCKS, rawRows } from "../sql/dialect.ts";
import { storageError } from "../sql/errors.ts";

const CHANNEL = "anima";
/** A notification holds under 8,000 bytes. */
const PIECE = 7800;
const PING_MS = 1500;
/** The server ends a session that has been silent this long, which frees the lock of a frozen or cut-off node. */
const SILENCE_MS = 6000;
const REJOIN_MS = 250;

/** ASCII only, so that it can be cut anywhere and one unit is one byte. */
const asciiJson = (value: unknown): string =>
  JSON.stringify(value).replace(/[\u007f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** One query at a time, as pg wants. A failure ends the session, and with it every lock. */
type Query = (sql: string, values?: unknown[]) => Promise<pg.QueryResult>;

/** A node lives for as long as its session holds an advisory lock. Messages are LISTEN and NOTIFY on that session. */
export class PostgresCluster implements Cluster {
  readonly nodeId = String(randomInt(1, 2 ** 31));
  joined = false;
  readonly #topics = new EventEmitter();
  readonly #closing = new AbortController();
  /** The pieces of one message come together and in order, since one transaction sent them. */
  #pieces: string[] = [];
  #serial = 0;
  #session: pg.Client | undefined;
  #query: Query | undefined;

  constructor(
    private readonly db: Knex,
    private readonly url: string,
  ) {}

  async liveNodes(): Promise<Set<string>> {
    const rows = await rawRows<{ node: string }>(
      this.db,
      `select objid::text as node from pg_locks where locktype = 'advisory' and granted and classid = ? and objsubid = 2
         and database = (select oid from pg_database where datname = current_database())`,
      [LOCKS.node],
    );
    return new Set(rows.map(({ node }) => node));
  }

  async publish(topic: string, payload: unknown, { to, trx = this.db }: Delivery = {}): Promise<void> {
    const text = asciiJson([topic, this.nodeId, payload]);
    const count = Math.ceil(text.length / PIECE);
    // The serial number keeps PostgreSQL from folding two equal notifications into one.
    const pieces = Array.from(
      { length: count },
      (_, index) => `${count - index - 1} ${this.#serial++} ${text.slice(index * PIECE, (index + 1) * PIECE)}`,
    );
    await trx.raw("select pg_notify(?, piece) from unnest(?::text[]) as piece", [
      to ? `${CHANNEL}_${to}` : CHANNEL,
      pieces,
    ]);
  }

  async tryLock(name: string, mode: LockMode): Promise<(() => Promise<void>) | undefined> {
    const query = this.#query;
    if (!query || !this.joined) throw new StorageOutage("The Habitat has lost its connection to the database.");
    const call = (verb: string) =>
      query(`select pg_${verb}${mode === "shared" ? "_shared" : ""}($1::int, $2::int) as done`, [
        LOCKS.named,
        hash("sha256", name, "buffer").readInt32BE(),
      ]);
    const { rows } = await call("try_advisory_lock").catch((error) => Promise.reject(storageError(error)));
    if (!rows[0].done) return undefined;
    return async () => {
      await call("advisory_unlock").catch(() => {});
    };
  }

  on<Payload>(topic: string, handler: (payload: Payload, from: string) => void): void {
    this.#topics.on(`topic:${topic}`, handler);
  }

  onCutOff(handler: () => void): void {
    this.#topics.on("cut-off", handler);
  }

  onRejoin(handler: () => void): void {
    this.#topics.on("rejoin", handler);
  }

  #receive(notification: string): void {
    const [head = "", left] = /^(\d+) \d+ /.exec(notification) ?? [];
    this.#pieces.push(notification.slice(head.length));
    if (Number(left) > 0) return;
    const [topic, from, payload] = JSON.parse(this.#pieces.splice(0).join(""));
    this.#topics.emit(`topic:${topic}`, payload, from);
  }

  async join(onError: (error: unknown) => void): Promise<void> {
    let { lost } = await this.#connect(onError).catch((error) => Promise.reject(storageError(error)));
    const { signal } = this.#closing;
    void (async () => {
      for (;;) {
        const cause = await lost;
        this.joined = false;
        if (signal.aborted) return;
        onError(storageError(cause));
        this.#topics.emit("cut-off");
        while (!this.joined && !signal.aborted) {
          await sleep(REJOIN_MS);
          if (!signal.aborted) ({ lost } = await this.#connect(onError).catch(() => ({ lost })));
        }
        if (this.joined) this.#topics.emit("rejoin");
      }
    })();
  }

  async #connect(onError: (error: unknown) => void): Promise<{ lost: Promise<unknown> }> {
    const session = new pg.Client({
      connectionString: this.url,
      connectionTimeoutMillis: SILENCE_MS,
      query_timeout: SILENCE_MS,
    });
    const { promise: cause, resolve: lose } = Promise.withResolvers<unknown>();
    let previous: Promise<unknown> = Promise.resolve();
    const query: Query = (sql, values) => {
      const result = previous.then(() => session.query(sql, values));
      previous = result.catch(lose);
      return result;
    };
    const ping = setInterval(() => void query("select"), PING_MS);
    const lost = cause.finally(() => {
      clearInterval(ping);
      session.end().catch(() => {});
    });
    this.#session = session;
    this.#pieces = [];
    session.on("error", lose).on("end", () => lose(new Error("The connection ended.")));
    session.on("notification", ({ payload = "" }) => {
      try {
        this.#receive(payload);
      } catch (error) {
        onError(error);
      }
    });
    try {
      await session.connect();
      await query(`set idle_session_timeout = ${SILENCE_MS}; listen ${CHANNEL}; listen ${CHANNEL}_${this.nodeId}`);
      // Shared, since the server may not have noticed yet that this node's last session is gone.
      await query("select pg_advisory_lock_shared($1::int, $2::int)", [LOCKS.node, this.nodeId]);
    } catch (error) {
      lose(error);
      throw error;
    }
    this.#query = query;
    this.joined = true;
    return { lost };
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#session?.end().catch(() => {});
  }
}
