import { AnimaError } from "../../domain/errors.ts";
import type { SshAddress, SshRoute } from "../../domain/outpost/ssh.ts";
import type { Services } from "../services.ts";

export type AddressInput = Pick<SshAddress, "destination"> & Partial<SshAddress>;

export function sshAddress(input: AddressInput): SshAddress {
  const destination = input.destination.trim();
  const port = input.port ?? null;
  const identity = input.identity?.trim() || null;
  if (!/^(?!-)[^\s\p{Cc}]{1,255}$/u.test(destination)) {
    throw new AnimaError("BAD_INPUT", "The destination is user@host, a host or an SSH alias, without options.");
  }
  if (port !== null && (port < 1 || port > 65_535)) throw new AnimaError("BAD_INPUT", "A port is from 1 to 65535.");
  if (identity && !/^\P{Cc}{1,4096}$/u.test(identity)) {
    throw new AnimaError("BAD_INPUT", "The identity is the path of a key file, not the key itself.");
  }
  return { destination, port, identity };
}

export function rememberRoute({ outposts }: Services, actor: string, instanceId: string, route: SshRoute) {
  return outposts.use(instanceId, (outpost) => {
    if (outpost.isEmpty) throw new AnimaError("NOT_FOUND", `There is no outpost ${instanceId}.`);
    const known = outpost.state.ssh;
    const same = known && (Object.keys(route) as (keyof SshRoute)[]).every((key) => known[key] === route[key]);
    if (!same) outpost.record(actor, { type: "SshRemembered", data: route });
  });
}
