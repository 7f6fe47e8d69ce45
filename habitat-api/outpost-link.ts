import { newId } from "../commands/ids.ts";
import type { OutpostLink } from "../commands/services.ts";
import type { Reply, RequestMethod } from "../domain/outpost/protocol.ts";

const REQUEST_TIMEOUT_MS = 120_000;

export interface Link extends OutpostLink {
  instanceId: string;
  /** Those that await their reply. */
  requests: Map<string, (reply: Reply) => void>;
  end(): void;
}

export const offline = (instanceId: string): Reply & { ok: false } => ({
  ok: false,
  code: "OUTPOST_OFFLINE",
  message: `Outpost ${instanceId} is offline. Start anima-probe on that machine or, if it is reached over SSH, reopen the conversation.`,
});

export async function ask(link: Link, method: RequestMethod, params: unknown): Promise<Reply> {
  const { instanceId } = link;
  if (link.closed.aborted) return offline(instanceId);
  const requestId = newId();
  let timer: NodeJS.Timeout | undefined;
  const reply = await new Promise<Reply>((resolve) => {
    timer = setTimeout(resolve, REQUEST_TIMEOUT_MS, {
      ...offline(instanceId),
      message: `Outpost ${instanceId} did not answer in time.`,
    });
    link.requests.set(requestId, resolve);
    link.send({ type: "request", requestId, method, params });
  });
  clearTimeout(timer);
  link.requests.delete(requestId);
  return reply;
}
