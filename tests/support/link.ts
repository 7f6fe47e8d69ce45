import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * A bad network in front of a loopback server. `delayMs` holds back each piece of at most `pieceBytes`, which
 * together also limit the bandwidth. `roundTripMs` is distance alone, and a new connection pays it once more, as TCP does.
 */
export async function startLink(targetUrl) {
  const sockets = new Set();
  let state = "up";
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };

  /** Resolves once all that was read has been passed on. */
  async function carry(from, to, openAt) {
    let passed;
    const pass = (piece) => state === "up" && to.write(piece);
    for await (const chunk of from) {
      for (let at = 0; at < chunk.length;) {
        const piece = chunk.subarray(at, at + link.pieceBytes);
        at += piece.length;
        if (link.delayMs) await sleep(link.delayMs);
        if (link.roundTripMs) {
          const arrived = sleep(Math.max(0, openAt - performance.now()) + link.roundTripMs / 2);
          passed = Promise.all([passed, arrived]).then(() => pass(piece));
        } else pass(piece);
      }
    }
    await passed;
  }

  const server = createServer({ noDelay: true }, (near) => {
    if (state === "down") return near.destroy();
    const far = connect({ host: "127.0.0.1", port: Number(new URL(targetUrl).port), noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("error", () => {}).on("close", () => sockets.delete(from));
      const passOnTheEnd = () => state !== "hole" && to.end();
      carry(from, to, performance.now() + link.roundTripMs).then(passOnTheEnd, passOnTheEnd);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const link = {
    url: `http://127.0.0.1:${server.address().port}`,
    delayMs: 0,
    roundTripMs: 0,
    pieceBytes: Number.POSITIVE_INFINITY,
    /** Ends the present connections; new ones work. */
    cut,
    /** Ends the present connections and refuses new ones, until `mend`. */
    down() {
      state = "down";
      cut();
    },
    /** Drops every byte without telling either end, until `mend`. */
    blackHole() {
      state = "hole";
    },
    mend() {
      // A stream that has lost bytes cannot go on.
      if (state === "hole") cut();
      state = "up";
    },
    close() {
      link.down();
      return new Promise((closed) => server.close(closed));
    },
  };
  return link;
}
