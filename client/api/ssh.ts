import type { SshAddress, SshStatus } from "../../domain/outpost/ssh.ts";
import { operation } from "./connection.ts";

type Address = Pick<SshAddress, "destination"> & Partial<SshAddress>;

/** What it stores comes back as `ssh` in `OUTPOSTS`. */
export const REMEMBER_SSH = operation<
  { rememberSsh: boolean },
  Address & { outpostInstanceId: string; viaInstanceId?: string | null }
>(
  `mutation ($outpostInstanceId: ID!, $destination: String!, $port: Int, $identity: String, $viaInstanceId: ID) {
    rememberSsh(outpostInstanceId: $outpostInstanceId, destination: $destination, port: $port, identity: $identity, viaInstanceId: $viaInstanceId)
  }`,
);

export const SSH_CONNECTION = operation<
  { sshConnection: SshStatus },
  Address & { viaInstanceId: string; restart?: boolean }
>(
  `subscription ($viaInstanceId: ID!, $destination: String!, $port: Int, $identity: String, $restart: Boolean) {
    sshConnection(viaInstanceId: $viaInstanceId, destination: $destination, port: $port, identity: $identity, restart: $restart) {
      phase progress question { id kind text } instanceId problem
    }
  }`,
);

export const HOLD_SSH = operation<{ holdSsh: boolean }, { outpostInstanceId: string }>(
  "subscription ($outpostInstanceId: ID!) { holdSsh(outpostInstanceId: $outpostInstanceId) }",
);

export const ANSWER_SSH = operation<
  { answerSsh: boolean },
  { viaInstanceId: string; questionId: string; answer: string | null }
>(
  `mutation ($viaInstanceId: ID!, $questionId: ID!, $answer: String) {
    answerSsh(viaInstanceId: $viaInstanceId, questionId: $questionId, answer: $answer)
  }`,
);

export const addressLabel = ({ destination, port }: Address): string => (port ? `${destination}:${port}` : destination);
