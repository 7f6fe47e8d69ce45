import { hasCode } from "../../domain/errors.ts";
import type { OpenShell, ShellEnding } from "../../domain/outpost/shells.ts";
import type { OutpostLink, Services } from "../services.ts";
import { recordClosed } from "./record.ts";

const watched = new WeakMap<OutpostLink, Set<string>>();

async function watch(services: Services, instanceId: string, link: OutpostLink, shell: OpenShell): Promise<void> {
  let ending: ShellEnding | null = shell.bootId === link.bootId ? null : { cause: "lost" };
  while (!ending && !link.closed.aborted) {
    ending = await services.links.request(instanceId, "shellWait", { id: shell.id }).catch((error) => {
      if (hasCode(error, "OUTPOST_OFFLINE")) return null;
      throw error;
    });
  }
  if (ending) await recordClosed(services, instanceId, shell, ending);
}

/** Records the end of each of an outpost's open shells, for as long as its present link lasts. Safe to repeat. */
export async function watchShells(services: Services, instanceId: string): Promise<void> {
  const shells = await services.outposts.use(instanceId, ({ state }) => state.shells ?? []);
  const link = shells.length > 0 && (await services.links.find(instanceId));
  if (!link) return;
  const ids = watched.getOrInsert(link, new Set());
  for (const shell of shells.filter(({ id }) => !ids.has(id))) {
    ids.add(shell.id);
    watch(services, instanceId, link, shell)
      .catch((error) => services.report(error, "following a shell"))
      .finally(() => ids.delete(shell.id));
  }
}
