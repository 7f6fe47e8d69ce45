import { followConnection } from "../../commands/ssh/connect.ts";
import { keepLeases } from "../../commands/ssh/leases.ts";
import { type AddressInput, rememberRoute, sshAddress } from "../../commands/ssh/routes.ts";
import type { OutpostView } from "../../projections/outposts.ts";
import { type ApiPart, freshViews, operator } from "./resolver.ts";
import schema from "./ssh.graphql";

type Via = { viaInstanceId: string };
type Remote = { outpostInstanceId: string };

export const ssh: ApiPart = {
  schema,
  resolvers: {
    Outpost: { ssh: ({ state }: OutpostView) => state.ssh },
    Mutation: {
      rememberSsh: operator(async (args: AddressInput & Remote & Partial<Via>, caller) => {
        const route = { ...sshAddress(args), viaInstanceId: args.viaInstanceId ?? null };
        await rememberRoute(caller.habitat, caller.principal.name, args.outpostInstanceId, route);
        await freshViews(caller);
        return true;
      }),
      answerSsh: operator((args: Via & { questionId: string; answer?: string | null }, { habitat }) =>
        habitat.links.request(args.viaInstanceId, "sshAnswer", {
          questionId: args.questionId,
          answer: args.answer ?? null,
        }),
      ),
    },
    Subscription: {
      sshConnection: operator.subscription(
        (args: AddressInput & Via & { restart?: boolean | null }, { habitat, principal }, signal) => {
          const { viaInstanceId, restart } = args;
          const dialling = { actor: principal.name, viaInstanceId, address: sshAddress(args), restart: !!restart };
          return followConnection(habitat, dialling, signal);
        },
      ),
      holdSsh: operator.subscription(async function* ({ outpostInstanceId }: Remote, { habitat }, signal) {
        const held = keepLeases(habitat, () => [outpostInstanceId], signal);
        yield true;
        await held;
      }),
    },
  },
};
