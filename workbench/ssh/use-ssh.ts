import { useEffect, useRef, useState } from "react";
import type { OutpostSummary } from "../../client/api/operations.ts";
import { HOLD_SSH, SSH_CONNECTION } from "../../client/api/ssh.ts";
import { messageOf } from "../../domain/errors.ts";
import type { SshAddress, SshStatus } from "../../domain/outpost/ssh.ts";
import { showError, useHabitat } from "../app/habitat.tsx";
import { useLists } from "../app/lists.tsx";

/** Keeps the outpost's SSH connection, if it has one, for as long as this is rendered. */
export function useSshHold(outpost: OutpostSummary | undefined): void {
  const habitat = useHabitat();
  const outpostInstanceId = !useLists().readOnly && outpost?.ssh ? outpost.instanceId : undefined;
  useEffect(() => {
    if (!outpostInstanceId) return;
    const left = new AbortController();
    habitat
      .follow(
        HOLD_SSH,
        () => ({ outpostInstanceId }),
        () => {},
        left.signal,
      )
      .catch((error) => left.signal.aborted || showError(error));
    return () => left.abort();
  }, [habitat, outpostInstanceId]);
}

/** The online outposts that could connect to a host, those that need no SSH themselves first. */
export function useConnectors(except?: string): OutpostSummary[] {
  return (useLists().outposts ?? [])
    .filter(({ online, instanceId }) => online && instanceId !== except)
    .sort((a, b) => Number(!!a.ssh) - Number(!!b.ssh));
}

export interface Dial {
  viaInstanceId: string;
  status: SshStatus;
  retry(): void;
}

const STARTING: SshStatus = { phase: "connecting", progress: "" };

/** Connects, and holds the connection for as long as this is rendered. */
export function useDial({ destination, port, identity }: SshAddress, viaInstanceId: string): Dial {
  const habitat = useHabitat();
  const [status, setStatus] = useState<SshStatus>(STARTING);
  const [attempt, setAttempt] = useState(0);
  const restarted = useRef(0);
  const connector = useLists().outposts?.find(({ instanceId }) => instanceId === viaInstanceId);
  const connectorOnline = connector?.online;
  useSshHold(connector);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a connector that comes back must be asked again
  useEffect(() => {
    const left = new AbortController();
    const variables = () => {
      // A retry restarts once, and not again when the link to the Habitat comes back.
      const restart = restarted.current !== attempt;
      restarted.current = attempt;
      return { destination, port, identity, viaInstanceId, restart };
    };
    setStatus(STARTING);
    habitat
      .follow(SSH_CONNECTION, variables, ({ sshConnection }) => setStatus(sshConnection), left.signal)
      .catch((error) => left.signal.aborted || setStatus({ phase: "failed", problem: messageOf(error) }));
    return () => left.abort();
  }, [habitat, destination, port, identity, viaInstanceId, attempt, connectorOnline]);
  return { viaInstanceId, status, retry: () => setAttempt(attempt + 1) };
}
