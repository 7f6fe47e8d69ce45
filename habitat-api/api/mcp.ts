import { z } from "zod";
import { distrustServer, listServers, trustServer } from "../../commands/toolsets/mcp-servers.ts";
import { AnimaError } from "../../domain/errors.ts";
import type { McpStatus } from "../../domain/mcp/types.ts";
import { type InConversation, mutation } from "./conversations.ts";
import schema from "./mcp.graphql";
import { type ApiPart, operator } from "./resolver.ts";

const answers = z.record(z.string(), z.string().max(64 * 1024));

interface TrustArgs {
  server: string;
  definitionHash?: string | null;
  inputs?: unknown;
}

export const mcp: ApiPart = {
  schema,
  resolvers: {
    McpServer: { tools: ({ tools = [] }: McpStatus) => tools.map(({ name }) => name) },
    Query: {
      mcpServers: operator(({ conversationId }: InConversation, { habitat }) => listServers(habitat, conversationId)),
    },
    Mutation: {
      trustMcpServer: mutation<TrustArgs>(async ({ conversationId, ...args }, { habitat, principal }) => {
        const inputs = answers.safeParse(args.inputs ?? {}).data;
        if (!inputs) throw new AnimaError("BAD_INPUT", "`inputs` must map each input's id to a text.");
        await trustServer(habitat, principal.name, conversationId, { ...args, inputs });
      }),
      distrustMcpServer: mutation<{ server: string }>(({ conversationId, server }, { habitat, principal }) =>
        distrustServer(habitat, principal.name, conversationId, server),
      ),
    },
  },
};
