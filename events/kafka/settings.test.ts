import { expect, it } from "vitest";
import { kafkaTarget } from "./settings.ts";

it("relays nowhere by default", () => {
  expect(kafkaTarget({}, { ANIMA_KAFKA_BROKERS: "" })).toBeUndefined();
  expect(kafkaTarget({ kafkaBrokers: [] }, {})).toBeUndefined();
});

it("reads a list or a line, and the environment first", () => {
  expect(kafkaTarget({ kafkaBrokers: ["a:1", "b:2"] }, {}).brokers).toEqual(["a:1", "b:2"]);
  expect(kafkaTarget({ kafkaBrokers: "a:1" }, { ANIMA_KAFKA_BROKERS: " b:2, c:3,\r" }).brokers).toEqual(["b:2", "c:3"]);
});

it.each(["kafka", "kafka:0", "kafka:70000", "PLAINTEXT://kafka:9092", "a:1,b"])("refuses %s", (kafkaBrokers) => {
  expect(() => kafkaTarget({ kafkaBrokers }, {})).toThrow("host:port");
});
