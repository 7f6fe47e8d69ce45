import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import kafkajs from "kafkajs";
import { KAFKA_JARS } from "../services/kafka-jars.ts";
import { CONTAINER, IMAGES, startContainer } from "./docker.ts";
import { freePort } from "./ports.ts";
import { eventually } from "./sshd.ts";

const run = promisify(execFile);
const SASL = { mechanism: "plain", username: "anima", password: "loopback-only" };

export const kafkaClient = (brokers, options) =>
  new kafkajs.Kafka({ brokers: [brokers], logLevel: kafkajs.logLevel.NOTHING, ...options });

async function answers(brokers) {
  const admin = kafkaClient(brokers, { retry: { retries: 0 } }).admin();
  try {
    await admin.connect();
    return (await admin.describeCluster()).brokers.length > 0;
  } catch {
    return false;
  } finally {
    await admin.disconnect();
  }
}

async function selfSigned(folder) {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(folder, name));
  const options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=kafka -addext subjectAltName=IP:127.0.0.1".split(" ");
  await run("openssl", [...options, "-keyout", key, "-out", cert]);
  const inline = (path) => readFileSync(path, "utf8").replaceAll("\n", "\\n");
  return { caFile: cert, key: inline(key), cert: inline(cert) };
}

/** One node that is both broker and controller. Over TLS it takes a password, and lets that user write and no more. */
const properties = ({ host, data, plain, secure, controller, pem }) => `
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:${controller}
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAIN
listeners=PLAIN://${host}:${plain},SECURE://${host}:${secure},CONTROLLER://127.0.0.1:${controller}
advertised.listeners=PLAIN://127.0.0.1:${plain},SECURE://127.0.0.1:${secure}
listener.security.protocol.map=PLAIN:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT
sasl.enabled.mechanisms=PLAIN
listener.name.secure.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_${SASL.username}="${SASL.password}";
ssl.keystore.type=PEM
ssl.keystore.key=${pem.key}
ssl.keystore.certificate.chain=${pem.cert}
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
log.dirs=${data}
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
broker.heartbeat.interval.ms=250
broker.session.timeout.ms=3000
log.cleaner.dedupe.buffer.size=2097152
num.network.threads=1
num.io.threads=2
`;

const JVM = [
  "-Xmx256m",
  "-XX:+UseSerialGC",
  "-XX:TieredStopAtLevel=1",
  "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
];

async function startLocal(java, folder, settings, clusterId, brokers) {
  const file = join(folder, "server.properties");
  writeFileSync(file, properties({ ...settings, host: "127.0.0.1", data: join(folder, "data") }));
  const jvm = [...JVM, "-cp", join(KAFKA_JARS, "*")];
  const options = { cwd: folder, env: { PATH: process.env.PATH } };
  await run(java, [...jvm, "kafka.tools.StorageTool", "format", "-t", clusterId, "-c", file], options);
  let child;
  const server = {
    async start() {
      child = spawn(java, [...jvm, "kafka.Kafka", file], { ...options, stdio: ["ignore", "ignore", "pipe"] });
      let log = "";
      child.stderr.on("data", (text) => {
        log = (log + text).slice(-4000);
      });
      await eventually(() => {
        if (child.exitCode !== null || child.signalCode) throw new Error(`Kafka did not start. ${log}`);
        return answers(brokers);
      });
    },
    async stop(signal) {
      if (child.kill(signal)) await once(child, "exit");
    },
    close: () => server.stop("SIGKILL"),
  };
  await server.start();
  return server;
}

function startInContainer(settings, clusterId, brokers) {
  const target = "/tmp/server.properties";
  const content = properties({ ...settings, host: "0.0.0.0", data: "/tmp/data" });
  const script = `cd /opt/kafka/bin && ./kafka-storage.sh format --ignore-formatted -t ${clusterId} -c ${target} &&
    exec ./kafka-server-start.sh ${target}`;
  return startContainer(
    IMAGES.kafka,
    [settings.plain, settings.secure],
    (container) =>
      container
        .withCopyContentToContainer([{ content, target }])
        .withEnvironment({ KAFKA_HEAP_OPTS: "-Xmx256m" })
        .withCommand(["bash", "-c", script]),
    () => eventually(() => answers(brokers)),
  );
}

/** A private broker on loopback, run by the `java` program at `program` or in a container. */
export async function startKafka(program) {
  const folder = mkdtempSync(join(tmpdir(), "anima-kafka-"));
  const [plain, secure, controller] = await Promise.all([freePort(), freePort(), freePort()]);
  const settings = { plain, secure, controller, pem: await selfSigned(folder) };
  // Sixteen bytes in base64, which must not begin with a dash.
  const clusterId = `${randomBytes(11).toString("hex").slice(1)}A`;
  const brokers = `127.0.0.1:${plain}`;
  const server = await (program === CONTAINER
    ? startInContainer(settings, clusterId, brokers)
    : startLocal(program, folder, settings, clusterId, brokers));
  return {
    brokers,
    /** The keys of `habitat.json` for the TLS listener. */
    secure: { kafkaBrokers: `127.0.0.1:${secure}`, kafkaTls: { caFile: settings.pem.caFile }, kafkaSasl: SASL },
    start: server.start,
    /** SIGTERM is an orderly stop, and SIGKILL a crash. */
    stop: (signal = "SIGTERM") => server.stop(signal),
    async close() {
      await server.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
