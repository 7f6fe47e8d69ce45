import { hash, randomBytes } from "node:crypto";
import type { Knex } from "knex";
import { newId } from "../commands/ids.ts";
import { AnimaError } from "../domain/errors.ts";
import { AGENT } from "../domain/event.ts";

export const ROLES = ["operator", "viewer", "outpost"] as const;
export type Role = (typeof ROLES)[number];

/** Who is asking. `name` becomes the actor of their events. */
export interface Principal {
  name: string;
  role: Role;
  hash: string;
}

/** Only hashes are stored. A token is 256 random bits, so a fast hash is enough. */
export class Tokens {
  constructor(private readonly db: Knex) {}

  async create(role: Role, name = `${role}-${newId().slice(0, 6)}`): Promise<string> {
    if (!/^[\p{L}\p{N}][\p{L}\p{N} ._@-]{0,63}$/u.test(name) || name === AGENT) {
      throw new AnimaError(
        "BAD_INPUT",
        `A token's name is up to 64 letters, digits, spaces and . _ @ -, and not "${AGENT}".`,
      );
    }
    const token = `anima_${randomBytes(32).toString("hex")}`;
    const inserted = await this.db("tokens")
      .insert({ name, role, hash: hash("sha256", token), created_at: new Date().toISOString() }, ["name"])
      .onConflict("name")
      .ignore();
    if (inserted.length === 0)
      throw new AnimaError("CONFLICT", `A token named "${name}" exists. Revoke it, or use another name.`);
    return token;
  }

  async find(token: string): Promise<Principal | undefined> {
    return this.db("tokens")
      .where({ hash: hash("sha256", token) })
      .first("name", "role", "hash");
  }

  /** `authorization` is the header's value. */
  async authenticate(authorization: unknown): Promise<Principal | undefined> {
    const token = typeof authorization === "string" ? /^Bearer +(\S+) *$/i.exec(authorization)?.[1] : undefined;
    return token ? this.find(token) : undefined;
  }

  list(): Promise<{ name: string; role: Role; createdAt: string }[]> {
    return this.db("tokens").orderBy("created_at").select("name", "role", "created_at as createdAt");
  }

  async validHashes(): Promise<Set<string>> {
    return new Set(await this.db("tokens").pluck("hash"));
  }

  /** Whether there was such a token. */
  async revoke(name: string): Promise<boolean> {
    return (await this.db("tokens").where({ name }).delete()) > 0;
  }
}
