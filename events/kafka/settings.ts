import { z } from "zod";
import { AnimaError } from "../../domain/errors.ts";

const file = z.string().min(1).optional();

/** The keys of `habitat.json`. */
export const kafkaSettings = z.object({
  kafkaBrokers: z.union([z.string(), z.array(z.string())]).optional(),
  kafkaTls: z.union([z.boolean(), z.strictObject({ caFile: file, certFile: file, keyFile: file })]).optional(),
  kafkaSasl: z
    .strictObject({
      mechanism: z.enum(["plain", "scram-sha-256", "scram-sha-512"]),
      username: z.string().min(1),
      password: z.string().min(1),
    })
    .optional(),
});
type KafkaSettings = z.infer<typeof kafkaSettings>;

export interface KafkaTarget {
  brokers: string[];
  tls: KafkaSettings["kafkaTls"];
  sasl: KafkaSettings["kafkaSasl"];
}

/** Where to relay to, if anywhere. */
export function kafkaTarget(settings: KafkaSettings, env: NodeJS.ProcessEnv): KafkaTarget | undefined {
  const brokers = [env.ANIMA_KAFKA_BROKERS || settings.kafkaBrokers || []]
    .flat()
    .flatMap((list) => list.split(/[\s,]+/))
    .filter(Boolean);
  for (const broker of brokers) {
    const port = Number(/^[\w.-]+:(\d+)$/.exec(broker)?.[1]);
    if (port >= 1 && port <= 65_535) continue;
    throw new AnimaError(
      "BAD_INPUT",
      "ANIMA_KAFKA_BROKERS, or kafkaBrokers in habitat.json, must list host:port pairs, such as kafka1:9092,kafka2:9092.",
    );
  }
  return brokers.length > 0 ? { brokers, tls: settings.kafkaTls, sasl: settings.kafkaSasl } : undefined;
}
