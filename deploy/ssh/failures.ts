import { AnimaError } from "../../domain/errors.ts";
import type { SshTarget } from "./transport.ts";

export class UnknownHostKey extends AnimaError {}
/** The host would take a password or a second factor, which OpenSSH in BatchMode cannot give. */
export class NeedsAnswers extends AnimaError {}
/** The host takes only keys. OpenSSH in BatchMode passes over those that have a passphrase. */
export class KeyRefused extends AnimaError {}

/** Names the cause in what ssh printed. Only `OUTPOST_OFFLINE` is worth another try. */
export function explainFailure({ destination }: SshTarget, said: string): AnimaError {
  const quoting = (cause: string) => `${cause}\n${said}`.trim();
  if (/HOST IDENTIFICATION HAS CHANGED|REVOKED HOST KEY/.test(said)) {
    return new AnimaError("FORBIDDEN", quoting(`Refused: the host key of ${destination} has changed or is revoked.`));
  }
  if (said.includes("Host key verification failed")) {
    const advice = "Connect once from a terminal to check and accept it, or add it to known_hosts.";
    return new UnknownHostKey("FORBIDDEN", quoting(`The host key of ${destination} is not known. ${advice}`));
  }
  if (/Permission denied \(.*(password|keyboard-interactive)/.test(said)) {
    const cause = `${destination} accepted no key alone and asks for a password or a code, which needs a terminal.`;
    return new NeedsAnswers("UNAUTHENTICATED", quoting(cause));
  }
  if (/Permission denied \(|Too many authentication failures/.test(said)) {
    const advice = "Check the user name and the identity file; a key with a passphrase needs ssh-agent or a terminal.";
    return new KeyRefused("UNAUTHENTICATED", quoting(`${destination} refused the key. ${advice}`));
  }
  return new AnimaError("OUTPOST_OFFLINE", quoting(`Could not connect to ${destination}.`));
}
