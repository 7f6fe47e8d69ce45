// What the connecting side and `anima-probe --ssh-link` tell each other, as lines of JSON over the SSH command.
import { z } from "zod";

export const tunnel = z.object({ port: z.int(), knock: z.string(), answer: z.string() });
export type Tunnel = z.infer<typeof tunnel>;

export const linkRequest = z.object({
  habitatId: z.string(),
  habitatUrl: z.string(),
  /** The same across one client's reconnections, so that its new tunnel replaces its old one. */
  clientId: z.uuid(),
  /** Without one, the remote tries the address itself, and asks for a tunnel if that fails. */
  tunnel: tunnel.optional(),
});
export type LinkRequest = z.infer<typeof linkRequest>;

export const linkMessage = z.discriminatedUnion("type", [
  /** Each of these awaits one line in reply. */
  z.object({ type: z.enum(["request", "tunnel", "token"]) }),
  z.object({ type: z.literal("attached"), instanceId: z.string() }),
  z.object({ type: z.literal("failed"), problem: z.string() }),
]);
export type LinkMessage = z.infer<typeof linkMessage>;
