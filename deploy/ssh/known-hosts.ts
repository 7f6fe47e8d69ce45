import { execFile } from "node:child_process";
import { createHash, createHmac, randomBytes } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import { privateFolder } from "../home/paths.ts";
import type { Ask } from "./transport.ts";

export interface HostTrust {
  /** As known_hosts spells it: `host`, `[host]:port` or the HostKeyAlias. */
  name: string;
  /** A new key goes into the first. */
  userFiles: string[];
  globalFiles: string[];
  hashNames: boolean;
  unknown: "ask" | "accept" | "refuse";
}

export interface KnownKey {
  type: string;
  base64: string;
  revoked: boolean;
  file: string;
}

async function keysIn(file: string, name: string): Promise<KnownKey[]> {
  const { stdout } = await promisify(execFile)("ssh-keygen", ["-F", name, "-f", file]).catch((error) => {
    // 1 means "no such host". Any other failure must not make a known host look new.
    if (error.code === 1) return { stdout: "" };
    throw new AnimaError("BAD_INPUT", `Could not read ${file}. ${messageOf(error)}`);
  });
  return stdout.split("\n").flatMap((line) => {
    const [, marker, type, base64] = /^\s*(?:(@\S+)\s+)?[^#@\s]\S*\s+(\S+)\s+(\S+)/.exec(line) ?? [];
    return type && base64 && marker !== "@cert-authority" ? { type, base64, revoked: marker === "@revoked", file } : [];
  });
}

export async function knownKeys({ name, userFiles, globalFiles }: HostTrust): Promise<KnownKey[]> {
  const files = [...userFiles, ...globalFiles].filter((file) => existsSync(file));
  return (await Promise.all(files.map((file) => keysIn(file, name)))).flat();
}

function hashed(name: string): string {
  const salt = randomBytes(20);
  return `|1|${salt.toString("base64")}|${createHmac("sha1", salt).update(name).digest("base64")}`;
}

function remember({ name, userFiles: [file], hashNames }: HostTrust, key: string): void {
  if (!file) return;
  privateFolder(dirname(file));
  const unfinished = existsSync(file) && /[^\n]$/.test(readFileSync(file, "utf8"));
  appendFileSync(file, `${unfinished ? "\n" : ""}${hashNames ? hashed(name) : name} ${key}\n`, { mode: 0o600 });
}

/** Throws unless `key`, in SSH's wire format, is known or is now accepted. */
export async function checkHostKey(key: Buffer, trust: HostTrust, known: KnownKey[], ask: Ask): Promise<void> {
  const { name } = trust;
  const type = key.toString("latin1", 4, 4 + key.readUInt32BE(0));
  const base64 = key.toString("base64");
  const shown = `${type} SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;
  const matches = known.filter((entry) => entry.base64 === base64);
  const revoked = matches.find((entry) => entry.revoked);
  if (revoked) throw new AnimaError("FORBIDDEN", `The host key of ${name} (${shown}) is revoked in ${revoked.file}.`);
  if (matches.length > 0) return;
  const other = known.find((entry) => !entry.revoked);
  if (other) {
    throw new AnimaError(
      "FORBIDDEN",
      `The host key of ${name} has changed, to ${shown}. Someone may be intercepting the connection. ` +
        `If you expected the change, remove the old key: ssh-keygen -R '${name}' -f '${other.file}'`,
    );
  }
  if (trust.unknown === "refuse") {
    throw new AnimaError(
      "FORBIDDEN",
      `The host key of ${name} (${shown}) is unknown, and StrictHostKeyChecking forbids adding it.`,
    );
  }
  if (trust.unknown === "ask") {
    const text = `The host ${name} is not known yet. Its key is ${shown}. Trust it?`;
    if ((await ask({ kind: "host-key", text })) !== "yes")
      throw new AnimaError("FORBIDDEN", `The host key of ${name} was not accepted.`);
  }
  remember(trust, `${type} ${base64}`);
}
