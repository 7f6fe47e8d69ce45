import { AnimaError } from "../../domain/errors.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { ScreenSize, ShellInput } from "../../domain/outpost/shells.ts";
import type { InConversation } from "./conversations.ts";
import { workspaceOf } from "./outposts.ts";
import { type ApiPart, type Caller, freshViews, inRange, operator } from "./resolver.ts";
import schema from "./shells.graphql";

/** It names its outpost, so that a keystroke costs no look-up. */
type OfShell = { shell: { id: string; outpostInstanceId: string } };

const commands = () => import("../../commands/shells/shells.ts");

const placeOf = async (caller: Caller, conversationId: string) => ({
  conversationId,
  ...(await workspaceOf(caller, conversationId)),
});

const sizeOf = ({ cols, rows }: ScreenSize): ScreenSize => ({
  cols: inRange("cols", cols, 0, 2, LIMITS.terminalColumns),
  rows: inRange("rows", rows, 0, 1, LIMITS.terminalRows),
});

export const shells: ApiPart = {
  schema,
  resolvers: {
    Query: {
      shells: operator(async ({ conversationId }: InConversation, caller) => {
        const place = await placeOf(caller, conversationId);
        const open = await (await commands()).listShells(caller.habitat, place);
        return open.map(({ id }) => ({ id, outpostInstanceId: place.instanceId }));
      }),
      shellOutput: operator(({ shell, after = null }: OfShell & { after?: number | null }, { habitat }) =>
        habitat.links.request(shell.outpostInstanceId, "shellRead", { id: shell.id, after }),
      ),
    },
    Mutation: {
      openShell: operator(async (args: InConversation & ScreenSize & { light?: boolean | null }, caller) => {
        const look = { ...sizeOf(args), light: args.light ?? false };
        const place = await placeOf(caller, args.conversationId);
        const { id } = await (await commands()).openShell(caller.habitat, caller.principal.name, place, look);
        await freshViews(caller);
        return { id, outpostInstanceId: place.instanceId };
      }),
      writeShell: operator(async ({ shell, ...input }: OfShell & ShellInput, { habitat }) => {
        inRange("serial", input.serial, 0, 0);
        inRange("The length of writer", input.writer.length, 0, 1, 64);
        if (Buffer.byteLength(input.text) > LIMITS.terminalInputBytes)
          throw new AnimaError("BAD_INPUT", `A terminal takes at most ${LIMITS.terminalInputBytes} bytes at once.`);
        await habitat.links.request(shell.outpostInstanceId, "shellWrite", { id: shell.id, ...input });
        return true;
      }),
      resizeShell: operator(async ({ shell, ...size }: OfShell & ScreenSize, { habitat }) => {
        await habitat.links.request(shell.outpostInstanceId, "shellResize", { id: shell.id, ...sizeOf(size) });
        return true;
      }),
      closeShell: operator(async ({ shell }: OfShell, caller) => {
        const { closeShell } = await commands();
        const wasOpen = await closeShell(caller.habitat, caller.principal.name, shell.outpostInstanceId, shell.id);
        await freshViews(caller);
        return wasOpen;
      }),
    },
  },
};
