import { hash, randomBytes } from "node:crypto";
import { AnimaError } from "../domain/errors.ts";
import { outpostActor, type Recorded, streamName } from "../domain/event.ts";
import type { Grant, OutpostEvent } from "../domain/outpost/events.ts";
import type { Hello } from "../domain/outpost/protocol.ts";
import { evolveOutpost, NO_OUTPOST, type OutpostState } from "../domain/outpost/state.ts";
import type { EventLog } from "../events/log.ts";
import { Aggregate } from "./aggregate.ts";
import { newId } from "./ids.ts";

export class Outpost extends Aggregate<OutpostEvent> {
  state: OutpostState = NO_OUTPOST;

  constructor(
    log: EventLog,
    readonly id: string,
  ) {
    super(log, streamName("outpost", id));
  }

  protected apply(event: Recorded<OutpostEvent>): void {
    this.state = evolveOutpost(this.state, event);
  }

  /** Returns the key with which the probe will prove that it is this instance. */
  register(actor: string, appId: string): string {
    const key = randomBytes(32).toString("base64url");
    this.record(actor, { type: "OutpostRegistered", data: { appId, keyHash: hash("sha256", key) } });
    return key;
  }

  assertKey(key: string): void {
    if (hash("sha256", key) !== this.state.keyHash)
      throw new AnimaError("FORBIDDEN", `Wrong key for outpost ${this.id}.`);
  }

  attach({ hostname, os, bootId }: Hello, node: string | undefined): void {
    this.record(outpostActor(this.id), { type: "OutpostAttached", data: { hostname, os, bootId, node } });
  }

  detach(): void {
    const { bootId } = this.state;
    if (bootId) this.record(outpostActor(this.id), { type: "OutpostDetached", data: { bootId } });
  }

  remember(actor: string, root: string): void {
    this.record(actor, { type: "WorkspaceUsed", data: { root } });
  }

  /** Whether it was known. */
  forget(actor: string, root: string): boolean {
    const known = this.state.workspaces.some((workspace) => workspace.root === root);
    if (known) this.record(actor, { type: "WorkspaceForgotten", data: { root } });
    return known;
  }

  grantsFor(workspaceRoot: string): Grant[] {
    return this.state.grants.filter((grant) => grant.workspaceRoot === workspaceRoot);
  }

  grant(actor: string, workspaceRoot: string, { tool, pattern }: Grant): void {
    if (this.grantsFor(workspaceRoot).some((held) => held.tool === tool && held.pattern === pattern)) return;
    this.record(actor, { type: "GrantAdded", data: { id: newId(), workspaceRoot, tool, pattern } });
  }

  revoke(actor: string, id: string): void {
    if (!this.state.grants.some((grant) => grant.id === id))
      throw new AnimaError("NOT_FOUND", "There is no such grant.");
    this.record(actor, { type: "GrantRevoked", data: { id } });
  }
}
