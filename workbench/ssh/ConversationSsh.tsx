import { lazy, Suspense, useState } from "react";
import { useLists } from "../app/lists.tsx";
import { useLive } from "../conversation/context.ts";
import { useSshHold } from "./use-ssh.ts";

const Reconnect = lazy(async () => ({ default: (await import("./Reconnect.tsx")).Reconnect }));

/** Holds the open conversation's SSH connection, and makes it again when its outpost is away. */
export function ConversationSsh() {
  const id = useLive(({ state }) => state.outpostInstanceId);
  const outpost = useLists().outposts?.find(({ instanceId }) => instanceId === id);
  // The outpost attaches before the connection reports success, so following must not stop when it comes online.
  const [wasAway, setWasAway] = useState(false);
  if (outpost?.ssh && !outpost.online && !wasAway) setWasAway(true);
  useSshHold(outpost);
  return <Suspense>{wasAway && outpost?.ssh && <Reconnect outpost={outpost} route={outpost.ssh} />}</Suspense>;
}
