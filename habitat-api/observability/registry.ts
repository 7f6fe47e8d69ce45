import prometheus from "prom-client";
import type { Habitat } from "../habitat.ts";

const STEP_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5];

export function createRegistry(habitat: Habitat, turns: Record<string, number>) {
  const { views, relay } = habitat;
  const registry = new prometheus.Registry();
  const registers = [registry];
  const gauge = (name: string, help: string, read: () => number | Promise<number>) =>
    new prometheus.Gauge({
      name,
      help,
      registers,
      async collect() {
        // One store's outage must not take the other figures with it.
        this.set(await (async () => read())().catch(() => Number.NaN));
      },
    });

  new prometheus.Counter({
    name: "anima_turns_total",
    help: "Turns that ended on this node.",
    labelNames: ["outcome"],
    registers,
    collect() {
      this.reset();
      for (const [outcome, count] of Object.entries(turns)) this.inc({ outcome }, count);
    },
  });
  const steps = new prometheus.Histogram({
    name: "anima_step_overhead_seconds",
    help: "Time on this node from a model's answer to the next request, less tools and approvals.",
    buckets: STEP_BUCKETS,
    registers,
  });
  gauge("anima_turns_running", "Open turns on all nodes, waiting ones included.", async () => {
    return (await views.conversations.withOpenTurn()).length;
  });
  gauge("anima_outposts_online", "Outposts attached to any node.", async () => {
    return (await views.outposts.list()).filter(({ state }) => state.bootId).length;
  });
  gauge("anima_projection_lag_seconds", "Age of the oldest event not yet in the read models.", () =>
    views.follower.lag(),
  );
  if (relay) gauge("anima_relay_lag_seconds", "Age of the oldest event not yet published to Kafka.", () => relay.lag());
  gauge("process_resident_memory_bytes", "Resident memory of this node.", process.memoryUsage.rss);
  return { registry, observeStep: (seconds: number) => steps.observe(seconds) };
}
