import { readFile } from "node:fs/promises";
import ssh2, { type ParsedKey, type SigningRequestOptions } from "ssh2";
import type { SshSettings } from "./ssh2-settings.ts";

export const TRIES = 3;

/** Resolves with the user's answer. */
export type Question = (kind: "secret" | "text", text: string) => Promise<string>;

export interface Signer {
  key: ParsedKey;
  sign(data: Buffer, options: SigningRequestOptions): Promise<Buffer>;
}

function parsed(source: Parameters<typeof ssh2.utils.parseKey>[0], passphrase?: string): ParsedKey | undefined {
  const key = ssh2.utils.parseKey(source, passphrase);
  return key instanceof Error ? undefined : key;
}

const read = (path: string) => readFile(path, "utf8").catch(() => "");

/** An agent that does not answer has no keys, as for OpenSSH. */
async function agentSigners(socket: string | undefined): Promise<Signer[]> {
  if (!socket) return [];
  const agent = ssh2.createAgent(socket);
  const keys = await new Promise<unknown[]>((resolve) => agent.getIdentities((_error, found) => resolve(found ?? [])));
  return (keys as ParsedKey[]).map((key) => ({
    key,
    sign: (data, options) =>
      new Promise((resolve, reject) =>
        agent.sign(key, data, options, (error, signature) => (signature ? resolve(signature) : reject(error))),
      ),
  }));
}

function isLocked(text: string): boolean {
  const key = ssh2.utils.parseKey(text);
  return key instanceof Error && /no passphrase given/.test(key.message);
}

export const hasLockedKey = async ({ identityFiles }: SshSettings): Promise<boolean> =>
  (await Promise.all(identityFiles.map(read))).some(isLocked);

/** An empty answer skips the key. */
async function unlock(file: string, text: string, question: Question): Promise<ParsedKey | undefined> {
  if (!isLocked(text)) return parsed(text);
  for (let tries = 0; tries < TRIES; tries++) {
    const passphrase = await question("secret", `${tries ? "That was not right. " : ""}Passphrase for ${file}:`);
    if (!passphrase) break;
    const key = parsed(text, passphrase);
    if (key) return key;
  }
  return undefined;
}

/** Configured keys come first, because a server allows few attempts and an agent may hold many keys. */
export async function* signers(settings: SshSettings, question: Question): AsyncGenerator<Signer, void> {
  const held = await agentSigners(settings.agent);
  const files = await Promise.all(
    settings.identityFiles.map(async (file) => {
      const text = await read(file);
      return { file, text, key: parsed(text) ?? parsed(await read(`${file}.pub`)) };
    }),
  );
  const configured = held.filter((signer) => files.some(({ key }) => key?.equals(signer.key)));
  yield* configured;
  if (!settings.identitiesOnly) yield* held.filter((signer) => !configured.includes(signer));
  for (const { file, text, key: visible } of files) {
    if (!text || held.some((signer) => visible?.equals(signer.key))) continue;
    // With the public half at hand, the passphrase is needed only once the server wants this key.
    const key = visible ?? (await unlock(file, text, question));
    if (!key) continue;
    yield {
      key,
      async sign(data, { hash }) {
        const secret = key.isPrivateKey() ? key : await unlock(file, text, question);
        const signature: unknown = secret?.sign(data, hash);
        if (!Buffer.isBuffer(signature)) throw new Error(`Could not sign with ${file}.`);
        return signature;
      },
    };
  }
}
