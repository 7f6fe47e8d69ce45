import { setTimeout as pause } from "node:timers/promises";
import { SSH_RENEWAL_MS } from "../../domain/outpost/ssh.ts";
import type { Services } from "../services.ts";

/** Only the probes know which of them holds a connection, so all are told, and a slow one delays no other. */
function renew({ links }: Services, connectors: Iterable<string>, instanceIds: string[]): void {
  for (const id of connectors) links.request(id, "sshRenew", { instanceIds }).catch(() => {});
}

async function renewFor(services: Services, instanceIds: readonly string[]): Promise<void> {
  if (instanceIds.length === 0) return;
  const outposts = await services.views.outposts.list();
  const remote = outposts.filter(({ id, state }) => state.ssh && instanceIds.includes(id)).map(({ id }) => id);
  const attached = outposts.filter(({ state }) => state.bootId).map(({ id }) => id);
  if (remote.length > 0) renew(services, attached, remote);
}

/** Renews the connections to the `wanted` outposts until `signal` aborts. Never rejects. */
export async function keepLeases(
  services: Services,
  wanted: () => Promise<string[]> | string[],
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    try {
      await renewFor(services, await wanted());
    } catch (error) {
      if (!signal.aborted) services.report(error, "renewing SSH connections");
    }
    await pause(SSH_RENEWAL_MS, undefined, { signal, ref: false }).catch(() => {});
  }
}
