import { exists } from "../../domain/conversation/state.ts";
import { AnimaError, hasCode } from "../../domain/errors.ts";
import {
  type McpConsent,
  type McpReport,
  type McpStatus,
  type McpSync,
  sameDefinition,
} from "../../domain/mcp/types.ts";
import { consentsFor } from "../../domain/outpost/state.ts";
import type { Conversation } from "../conversation.ts";
import { placeOf, syncProject } from "../project/sync.ts";
import type { Services } from "../services.ts";

type Place = NonNullable<ReturnType<typeof placeOf>>;

export const consentsAt = ({ outposts }: Services, { instanceId, workspaceRoot }: Place): Promise<McpConsent[]> =>
  outposts.use(instanceId, ({ state }) => consentsFor(state, workspaceRoot));

export const isTrusted = async (services: Services, place: Place, definition: McpConsent): Promise<boolean> =>
  (await consentsAt(services, place)).some((consent) => sameDefinition(consent, definition));

/** Has the outpost run exactly the servers that have consent, and report on all. */
export async function syncServers(
  services: Services,
  place: Place,
  options: Pick<McpSync, "patient" | "restart" | "known"> = {},
): Promise<McpReport | null> {
  const params = { workspaceRoot: place.workspaceRoot, consents: await consentsAt(services, place), ...options };
  return services.links.request(place.instanceId, "mcpSync", params);
}

export async function serversOf(services: Services, conversation: Conversation): Promise<McpStatus[]> {
  const place = placeOf(conversation);
  return (place && (await syncServers(services, place))?.servers) ?? [];
}

function withConversation<T>(services: Services, id: string, work: (conversation: Conversation) => Promise<T>) {
  return services.conversations.use(id, (conversation) => {
    if (!exists(conversation.state)) throw new AnimaError("NOT_FOUND", `There is no conversation ${id}.`);
    return work(conversation);
  });
}

export const listServers = (services: Services, id: string): Promise<McpStatus[]> =>
  withConversation(services, id, (conversation) => serversOf(services, conversation));

function requirePlace(conversation: Conversation): Place {
  const place = placeOf(conversation);
  if (!place) throw new AnimaError("BAD_INPUT", "This conversation has no workspace, and so no MCP servers.");
  return place;
}

export interface Trust {
  server: string;
  definitionHash?: string | null;
  inputs: Record<string, string>;
}

export const trustServer = (services: Services, actor: string, id: string, trust: Trust): Promise<void> =>
  withConversation(services, id, async (conversation) => {
    const { server, inputs } = trust;
    const place = requirePlace(conversation);
    const status = (await serversOf(services, conversation)).find(({ name }) => name === server);
    if (!status) throw new AnimaError("NOT_FOUND", `This workspace has no MCP server named "${server}".`);
    const { definitionHash } = status;
    if (definitionHash !== (trust.definitionHash ?? definitionHash)) {
      throw new AnimaError("CONFLICT", `The definition of "${server}" has changed. Read it again before you trust it.`);
    }
    const stray = Object.keys(inputs).find((key) => !status.inputs.some((input) => input.id === key));
    if (stray !== undefined) throw new AnimaError("BAD_INPUT", `"${server}" has no input named "${stray}".`);
    const data = { workspaceRoot: place.workspaceRoot, server, definitionHash };
    // A turn that is running may not know yet that there is such a server.
    await syncProject(services, conversation);
    await services.outposts.use(place.instanceId, (outpost) => outpost.record(actor, { type: "McpTrusted", data }));
    await syncServers(services, place, { restart: { server, definitionHash, inputs } });
  });

/** Needs no outpost: one that is away ends the server when it is back. */
export const distrustServer = (services: Services, actor: string, id: string, server: string): Promise<void> =>
  withConversation(services, id, async (conversation) => {
    const place = requirePlace(conversation);
    const { instanceId, workspaceRoot } = place;
    const hasConsent = async () => (await consentsAt(services, place)).some((consent) => consent.server === server);
    const data = { workspaceRoot, server };
    if (await hasConsent()) {
      await services.outposts.use(instanceId, (outpost) => outpost.record(actor, { type: "McpDistrusted", data }));
    } else if (!conversation.knowledge.project?.mcpServers.some(({ name }) => name === server)) {
      throw new AnimaError("NOT_FOUND", `This workspace has no MCP server named "${server}".`);
    }
    const forget = () => services.links.request(instanceId, "mcpForget", data);
    await forget().catch((error) => {
      if (!hasCode(error, "OUTPOST_OFFLINE")) throw error;
      services.links
        .untilOnline(instanceId, new AbortController().signal)
        .then(async () => (await hasConsent()) || forget())
        .catch((late) => services.report(late, "ending an MCP server"));
    });
  });
