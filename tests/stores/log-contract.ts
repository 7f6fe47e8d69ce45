import { describe, expect, it } from "vitest";
import { chainHash, seal } from "../../events/hash-chain.ts";
import { EMPTY_HEAD, readStream } from "../../events/log.ts";
import { tail } from "../../events/tail.ts";

export const note = (text, type = "Noted") => ({
  type,
  data: { text },
  actor: "tester",
  at: "2030-01-02T03:04:05.678Z",
});

/** Every event after `cursor`, read in small batches. */
export async function everything(log, cursor = null) {
  const batch = await log.readAll(cursor, 3);
  return batch.events.length === 0 ? [] : [...batch.events, ...(await everything(log, batch.cursor))];
}

/** What every store must do. `storage()` gives an open one, which the tests may share. */
export function logContract(name, storage) {
  const fresh = () => ({ ...storage(), stream: `test-${crypto.randomUUID()}` });

  describe(`the event log on ${name}`, () => {
    it("numbers events densely, chains their hashes, and returns any text unchanged", async () => {
      const { log, stream } = fresh();
      const texts = ["plain", "中文 😀", "\0 \ud83d ? :name $1 '\"\\"];
      const first = await log.append(
        stream,
        EMPTY_HEAD,
        texts.slice(0, 2).map((text) => note(text)),
      );
      const second = await log.append(stream, first.at(-1), [note(texts[2])]);
      const read = await log.read(stream, { limit: 10 });
      expect(read).toEqual([...first, ...second]);
      expect(read.map(({ pos, data }) => [pos, data.text])).toEqual(texts.map((text, index) => [index + 1, text]));
      expect(read[2].hash).toBe(chainHash(read[1].hash, read[2], JSON.stringify(read[2].data)));
      expect(await log.head(stream)).toEqual({ pos: 3, hash: read[2].hash });
      expect(await log.readAt(stream, [3, 1, 9])).toEqual([read[0], read[2]]);
      expect(await log.read(stream, { afterPos: 1, toPos: 2, limit: 10 })).toEqual([read[1]]);
    });

    it("lets exactly one of many racing appends win, without harm to other streams", async () => {
      const { log, stream } = fresh();
      const racing = Array.from({ length: 10 }, (_, index) =>
        log.append(stream, EMPTY_HEAD, [note(`${index}a`), note(`${index}b`)]),
      );
      const [bystander, ...settled] = await Promise.allSettled([
        log.append(`${stream}-2`, EMPTY_HEAD, [note("")]),
        ...racing,
      ]);
      expect(bystander.status).toBe("fulfilled");
      expect(settled.flatMap(({ reason }) => reason?.code ?? [])).toEqual(Array(9).fill("CONFLICT"));
      expect(await log.read(stream, { limit: 10 })).toEqual(settled.find(({ value }) => value).value);
      await expect(log.append(stream, { pos: 5, hash: "" }, [note("gap")])).rejects.toMatchObject({ code: "CONFLICT" });
    });

    it("refuses an append over 1 MiB, and bounds a read by size", async () => {
      const { log, stream } = fresh();
      const large = note("x".repeat(600_000));
      await expect(log.append(stream, EMPTY_HEAD, [large, large])).rejects.toMatchObject({ code: "BAD_INPUT" });
      for (let count = 0; count < 3; count++) await log.append(stream, await log.head(stream), [large]);
      expect(await log.read(stream, { limit: 10, maxBytes: 1 })).toHaveLength(1);
      const batches = [];
      for await (const batch of readStream(log, stream)) batches.push(...batch);
      expect(batches).toHaveLength(3);
    });

    it("gives a follower of all streams every event once, while others write", async () => {
      const { log, stream } = fresh();
      const write = async (own) => {
        for (let count = 0, head = EMPTY_HEAD; count < 25; count++) [head] = await log.append(own, head, [note(own)]);
      };
      let writing = true;
      const writers = Promise.all([1, 2, 3, 4].map((index) => write(`${stream}-${index}`))).finally(
        () => (writing = false),
      );
      const seen = {};
      for (let cursor = null, last = false; ; await new Promise(setImmediate)) {
        last = !writing;
        const batch = await log.readAll(cursor, 7);
        cursor = batch.cursor;
        for (const event of batch.events)
          if (event.stream.startsWith(stream)) seen[event.stream] = [...(seen[event.stream] ?? []), event.pos];
        if (last && batch.events.length === 0) break;
      }
      await writers;
      expect(Object.values(seen)).toEqual(Array(4).fill(Array.from({ length: 25 }, (_, index) => index + 1)));
    });

    it("tails a stream past then live, for a reader that falls behind too", async () => {
      const { log, stream } = fresh();
      const stop = new AbortController();
      const add = async () => log.append(stream, await log.head(stream), [note("")]);
      const reader = tail(log, stream, 1, stop.signal);
      const next = async () => (await reader.next()).value?.map(({ pos }) => pos);
      await add().then(add);
      expect(await next()).toEqual([2]);
      expect((await Promise.all([next(), add()]))[0]).toEqual([3]);
      await add().then(add);
      expect(await next()).toEqual([4, 5]);
      const waiting = next();
      stop.abort();
      expect(await waiting).toBeUndefined();
    });

    it("restores a stream verbatim, once", async () => {
      const { log, stream } = fresh();
      const events = seal(stream, EMPTY_HEAD, [note("a"), note("b")]).map(({ event }) => event);
      await log.restore(stream, [events]);
      expect(await log.read(stream, { limit: 10 })).toEqual(events);
      await expect(log.restore(stream, [events])).rejects.toMatchObject({ code: "CONFLICT" });
    });

    it("lets only one of two identical appends win", async () => {
      const { log, stream } = fresh();
      await log.append(stream, EMPTY_HEAD, [note("same")]);
      await expect(log.append(stream, EMPTY_HEAD, [note("same")])).rejects.toMatchObject({ code: "CONFLICT" });
    });

    it("restores a stream larger than one append, and gives a follower none of it once erased", async () => {
      const { log, stream } = fresh();
      const followed = async () => (await everything(log)).filter((e) => e.stream === stream).map(({ pos }) => pos);
      const events = seal(stream, EMPTY_HEAD, Array(4).fill(note("x".repeat(300_000)))).map(({ event }) => event);
      await log.restore(stream, [events]);
      const [last] = await log.append(stream, await log.head(stream), [note("later")]);
      expect(await log.readAt(stream, [2])).toEqual([events[1]]);
      expect(await followed()).toEqual([1, 2, 3, 4, 5]);
      await log.erase(stream, last, note("", "Gone"));
      expect(await followed()).toEqual([6]);
    });

    it("erases a stream to its tombstone, with the blobs that only it had", async () => {
      const { log, blobs, stream } = fresh();
      const [first, last] = await log.append(stream, EMPTY_HEAD, [note("a"), note("b")]);
      const [own, shared] = [
        await blobs.put(stream, Buffer.from(stream)),
        await blobs.put(stream, Buffer.from(`${stream}!`)),
      ];
      await blobs.link(`${stream}-fork`, [shared]);
      await expect(log.erase(stream, first, note("", "Gone"))).rejects.toMatchObject({ code: "CONFLICT" });
      await log.erase(stream, last, note("", "Gone"));
      expect(await log.read(stream, { limit: 10 })).toMatchObject([{ pos: 3, type: "Gone" }]);
      expect([await blobs.get(own), await blobs.get(shared)]).toEqual([undefined, Buffer.from(`${stream}!`)]);
      await expect(log.append(stream, first, [note("stale")])).rejects.toMatchObject({ code: "CONFLICT" });
    });

    it("stores a blob once under its hash", async () => {
      const { blobs, stream } = fresh();
      const bytes = Buffer.from([0, 255, 1]);
      const hash = await blobs.put(stream, bytes);
      expect(await blobs.put(`${stream}-2`, bytes)).toBe(hash);
      expect(await blobs.get(hash)).toEqual(bytes);
      expect(await blobs.get("0".repeat(64))).toBeUndefined();
    });
  });
}
