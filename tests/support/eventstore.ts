import { EventEmitter, once } from "node:events";
import shared from "@eventstore/db-client/generated/shared_pb.js";
import services from "@eventstore/db-client/generated/streams_grpc_pb.js";
import messages from "@eventstore/db-client/generated/streams_pb.js";
import { Metadata, Server, ServerCredentials, status } from "@grpc/grpc-js";

const { AppendResp, ReadResp } = messages;
const nameOf = (options) => Buffer.from(options.getStreamIdentifier().getStreamName_asU8()).toString();
const identifier = (stream) => new shared.StreamIdentifier().setStreamName(Buffer.from(stream));

function response({ stream, revision, position, id, type, contentType, data, metadata }) {
  const event = new ReadResp.ReadEvent.RecordedEvent()
    .setId(new shared.UUID().setString(id))
    .setStreamIdentifier(identifier(stream))
    .setStreamRevision(`${revision}`)
    .setCommitPosition(`${position}`)
    .setPreparePosition(`${position}`)
    .setCustomMetadata(metadata)
    .setData(data);
  event.getMetadataMap().set("type", type).set("content-type", contentType).set("created", "0");
  return new ReadResp().setEvent(new ReadResp.ReadEvent().setEvent(event).setCommitPosition(`${position}`));
}

/**
 * A stand-in for EventStoreDB on loopback: its `Append` and `Read` calls, as far as Anima uses them. It keeps the
 * server's rules for expected revisions, idempotence, append size, `$tb` and `$all`, and proves nothing about a real one.
 */
export async function startEventStore({ maxAppendSize = 2 ** 20 } = {}) {
  // gRPC would take even a loopback address to a proxy named in the environment.
  process.env.no_grpc_proxy = "127.0.0.1";
  let all = [];
  let end = 0;
  const streams = new Map();
  const subscriptions = new Map();
  const changes = new EventEmitter();
  const recordsOf = (stream) => streams.get(stream) ?? [];
  const truncatedBefore = (stream) => {
    const last = recordsOf(`$$${stream}`).at(-1);
    return last ? (JSON.parse(Buffer.from(last.data)).$tb ?? 0) : 0;
  };

  function write(stream, events) {
    if (!streams.has(stream)) streams.set(stream, []);
    for (const event of events) {
      const record = { ...event, stream, revision: recordsOf(stream).length, position: end };
      end += 100 + event.data.length;
      recordsOf(stream).push(record);
      all.push(record);
      for (const [call, prefixes] of subscriptions)
        if (prefixes.some((prefix) => stream.startsWith(prefix))) call.write(response(record));
    }
  }

  function commit(options, events) {
    const stream = nameOf(options);
    const count = recordsOf(stream).length;
    const expected = options.hasAny() ? count : options.hasNoStream() ? 0 : Number(options.getRevision()) + 1;
    if (expected === count) write(stream, events);
    else if (expected > count || !events.every(({ id }, index) => recordsOf(stream)[expected + index]?.id === id)) {
      const wrong = new AppendResp.WrongExpectedVersion();
      if (count > 0) wrong.setCurrentRevision(`${count - 1}`);
      return new AppendResp().setWrongExpectedVersion(wrong);
    }
    return new AppendResp().setSuccess(new AppendResp.Success().setCurrentRevision(`${expected + events.length - 1}`));
  }

  function append(call, answer) {
    const requests = [];
    call.on("data", (request) => requests.push(request));
    call.on("end", () => {
      if (call.cancelled || requests.length === 0) return;
      const options = requests[0].getOptions();
      const events = requests.slice(1).map((request) => {
        const message = request.getProposedMessage();
        const [type, contentType] = ["type", "content-type"].map((key) => message.getMetadataMap().get(key));
        const [data, metadata] = [message.getData_asU8(), message.getCustomMetadata_asU8()];
        return { id: message.getId().getString(), type, contentType, data, metadata };
      });
      const size = events.reduce((sum, e) => sum + 2 * e.type.length + e.data.length + e.metadata.length, 0);
      if (size > maxAppendSize) {
        const metadata = new Metadata();
        metadata.set("exception", "maximum-append-size-exceeded");
        metadata.set("maximum-append-size", `${maxAppendSize}`);
        return answer({ code: status.INVALID_ARGUMENT, details: "Maximum Append Size Exceeded.", metadata });
      }
      const fault = standIn.fault?.(nameOf(options), events);
      if (fault === "hang") return;
      if (fault === "deny") return answer({ code: status.UNAUTHENTICATED, details: "Access Denied" });
      const result = commit(options, events);
      if (fault === "lose-answer") answer({ code: status.UNAVAILABLE, details: "Connection dropped" });
      else answer(null, result);
    });
  }

  function subscribe(call, options) {
    subscriptions.set(call, options.getFilter().getStreamIdentifier().getPrefixList());
    call.on("cancelled", () => subscriptions.delete(call));
    call.write(new ReadResp().setConfirmation(new ReadResp.SubscriptionConfirmation().setSubscriptionId("live")));
    changes.emit("subscribed");
  }

  function read(call) {
    const options = call.request.getOptions();
    if (options.hasSubscription()) return subscribe(call, options);
    let found;
    if (options.hasAll()) {
      const from = Number(options.getAll().getPosition()?.getCommitPosition() ?? 0);
      found = all.filter(({ position }) => position >= from);
    } else {
      const stream = nameOf(options.getStream());
      if (recordsOf(stream).length === 0)
        call.write(
          new ReadResp().setStreamNotFound(new ReadResp.StreamNotFound().setStreamIdentifier(identifier(stream))),
        );
      found = recordsOf(stream).slice(Math.max(truncatedBefore(stream), Number(options.getStream().getRevision())));
      if (options.getReadDirection() === 1) found.reverse();
    }
    for (const record of found.slice(0, Number(options.getCount()))) call.write(response(record));
    call.end();
  }

  let server;
  let port = 0;
  const standIn = {
    url: "",
    /** Asked about each append. It may answer "lose-answer" (which stores it), "deny" or "hang". */
    fault: undefined,
    /** Everything in `$all`. */
    records: () => all,
    /** As the server itself or another application would. */
    write(stream, type, count = 1) {
      const event = {
        type,
        contentType: "application/octet-stream",
        data: Buffer.from("?"),
        metadata: Buffer.alloc(0),
      };
      write(
        stream,
        Array.from({ length: count }, () => ({ ...event, id: crypto.randomUUID() })),
      );
    },
    /** Removes truncated events from `$all`, except those in a chunk that is `kept`. */
    scavenge(kept = () => false) {
      all = all.filter((record) => record.revision >= truncatedBefore(record.stream) || kept(record));
    },
    subscribed: () => once(changes, "subscribed"),
    dropSubscriptions() {
      for (const call of subscriptions.keys()) call.emit("error", { code: status.ABORTED, details: "Too slow" });
      subscriptions.clear();
    },
    /** With the same events, on the same port. */
    async start() {
      server = new Server({ "grpc.max_receive_message_length": 2 ** 24 });
      server.addService(services.StreamsService, { append, read });
      port = await new Promise((resolve, reject) =>
        server.bindAsync(`127.0.0.1:${port}`, ServerCredentials.createInsecure(), (error, bound) =>
          error ? reject(error) : resolve(bound),
        ),
      );
      standIn.url = `esdb://127.0.0.1:${port}?tls=false`;
    },
    stop() {
      subscriptions.clear();
      server.forceShutdown();
    },
  };
  await standIn.start();
  return standIn;
}
