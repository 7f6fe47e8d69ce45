import { type SshAddress, type SshStatus, sshTokenName } from "../../domain/outpost/ssh.ts";
import { newId } from "../ids.ts";
import type { Services } from "../services.ts";
import { rememberRoute } from "./routes.ts";

interface Connector extends Services {
  tokens: { create(role: "outpost", name: string): Promise<string>; revoke(name: string): Promise<unknown> };
}

export interface Dialling {
  actor: string;
  viaInstanceId: string;
  address: SshAddress;
  restart: boolean;
}

async function giveToken({ tokens, links }: Connector, { viaInstanceId, address }: Dialling, questionId: string) {
  const name = sshTokenName(address.destination, newId());
  const answer = await tokens.create("outpost", name);
  let taken = false;
  try {
    taken = await links.request(viaInstanceId, "sshAnswer", { questionId, answer });
  } finally {
    // Another window that follows the same connection may have answered first.
    if (!taken) await tokens.revoke(name);
  }
}

/** Has an outpost connect, and gives each new status until a failure. Following the connection keeps its lease. */
export async function* followConnection(
  services: Connector,
  dialling: Dialling,
  signal: AbortSignal,
): AsyncGenerator<SshStatus> {
  const { actor, viaInstanceId, address, restart } = dialling;
  let seen: string | undefined;
  while (!signal.aborted) {
    const params = seen ? { address, seen } : { address, restart };
    const { version, status, tokenRequest } = await services.links.request(viaInstanceId, "sshConnect", params);
    if (signal.aborted || version === seen) continue;
    seen = version;
    if (tokenRequest) await giveToken(services, dialling, tokenRequest);
    if (status.phase === "connected") {
      await rememberRoute(services, actor, status.instanceId, { ...address, viaInstanceId });
    }
    yield status;
    if (status.phase === "failed") return;
  }
}
