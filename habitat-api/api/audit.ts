import { z } from "zod";
import { AnimaError } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { AuditFilter, PlacedEntry } from "../../projections/audit.ts";
import schema from "./audit.graphql";
import { type ApiPart, freshViews, inRange, viewer } from "./resolver.ts";

type Args = Omit<AuditFilter, "from" | "to" | "limit"> & {
  from?: string | null;
  to?: string | null;
  limit: number | null;
};

/** A time without a zone is refused, as the Habitat's zone need not be the caller's. */
function instant(name: string, text: string | null | undefined): number | undefined {
  if (text === null || text === undefined) return undefined;
  const forms = [z.iso.date(), z.iso.datetime({ offset: true }), z.iso.datetime({ offset: true, precision: -1 })];
  if (z.union(forms).safeParse(text).success) return Date.parse(text);
  throw new AnimaError("BAD_INPUT", `${name} must be like 2026-03-01, 2026-03-01T09:30:00Z or 2026-03-01T09:30+08:00.`);
}

export const audit: ApiPart = {
  schema,
  resolvers: {
    AuditEntry: {
      files: ({ files }: PlacedEntry) => files ?? [],
      outpostInstanceId: ({ conversation }: PlacedEntry) => conversation.state.outpostInstanceId,
      hostname: ({ conversation }: PlacedEntry) => conversation.state.workspace?.hostname,
      workspaceRoot: ({ conversation }: PlacedEntry) => conversation.state.workspace?.root,
      worldId: ({ conversation }: PlacedEntry) => conversation.state.world?.id,
    },
    Query: {
      audit: viewer(async (args: Args, caller) =>
        (await freshViews(caller)).audit.page({
          ...args,
          from: instant("from", args.from),
          to: instant("to", args.to),
          limit: inRange("limit", args.limit, 100, 1, LIMITS.pageItems),
        }),
      ),
    },
  },
};
