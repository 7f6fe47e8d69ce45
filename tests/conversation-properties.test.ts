import * as fc from "fast-check";
import { expect, it } from "vitest";
import { answerEvents } from "../commands/agent/answer.ts";
import { decide } from "../domain/conversation/decide.ts";
import { completeCall, endTurn, requestApproval, streamOutput } from "../domain/conversation/decide-turn.ts";
import { History } from "../domain/conversation/history.ts";
import { evolve, NO_CONVERSATION } from "../domain/conversation/state.ts";
import { NO_USAGE } from "../domain/model/types.ts";
import { foldEvents } from "../domain/transcript/fold.ts";
import { isOpen } from "../domain/transcript/items.ts";

const RUNS = { seed: 2658, numRuns: 300 };

/** Each move is something that a user, the agent or an outpost might do, at any moment, fitting or not. */
const MOVES = {
  send: (world, n) =>
    world.ask({
      type: "SendMessage",
      message: { requestId: `r${world.pos}`, text: `m${world.pos}` },
      turnId: `t${world.pos}`,
      queue: n % 3 === 0,
    }),
  cancel: (world) => world.ask({ type: "CancelTurn" }),
  resolve: (world, n) =>
    world.ask({ type: "ResolveApproval", callId: world.someCall(n), decision: n % 2 ? "once" : "deny" }),
  request: ({ state: { turn } }) =>
    turn?.owesAnswer && !turn.requesting && turn.calls.length === 0
      ? [{ type: "ModelRequested", data: { model: "m", bodyHash: "" } }]
      : [],
  stream: (world) => (world.state.turn?.requesting ? [{ type: "TextStreamed", data: { text: `t${world.pos} ` } }] : []),
  abandon: (world) =>
    world.state.turn?.requesting ? [{ type: "ModelAbandoned", data: { reason: "Cut.", retryInMs: 0 } }] : [],
  respond(world, n) {
    if (!world.state.turn?.requesting) return [];
    const since = world.events.slice(world.events.findLastIndex(({ type }) => type === "ModelRequested"));
    const text = since.flatMap(({ type, data }) => (type === "TextStreamed" ? data.text : [])).join("");
    const calls = Array.from({ length: n % 4 }, () => ({ type: "call", name: "file_list", input: n % 7 ? "{}" : "{" }));
    return answerEvents({ parts: [{ type: "text", text }, ...calls], finish: "stop", usage: NO_USAGE });
  },
  approval: (world, n) => requestApproval(world.state, world.someCall(n), { reason: "Why not", grants: [] }),
  output: (world, n) => streamOutput(world.state, world.someCall(n), 0, "out"),
  complete: (world, n) => completeCall(world.state, world.someCall(n), { ok: true, output: "result" }),
  end: (world, n) =>
    endTurn(world.state, {
      outcome: ["completed", "completed", "cancelled", "failed"][n % 4],
      nextTurnId: `t${world.pos}`,
    }),
};

function play(moves) {
  const world = {
    events: [],
    state: NO_CONVERSATION,
    get pos() {
      return world.events.length;
    },
    ask: (command) => decide(world.state, command).events ?? [],
    someCall(n) {
      const calls = world.events.filter(({ type }) => type === "ToolCallRequested").slice(-4);
      return calls[n % calls.length]?.data.callId ?? "none";
    },
    add(events) {
      for (const event of events) {
        world.events.push({ ...event, pos: world.pos + 1, at: "", actor: "a" });
        world.state = evolve(world.state, world.events.at(-1));
      }
    },
  };
  world.add(world.ask({ type: "Create", platform: "coding", mode: "ask", workspace: null }));
  for (const [name, n] of moves) world.add(MOVES[name](world, n));
  world.add(endTurn(world.state, { outcome: "failed", nextTurnId: "" }));
  return world;
}

const names = [...Object.keys(MOVES), "request", "request", "respond", "stream", "complete", "complete"];
const worlds = fc.array(fc.tuple(fc.constantFrom(...names), fc.nat(27)), { minLength: 40, maxLength: 160 }).map(play);
const of = ({ events }, type) => events.filter((event) => event.type === type);

it("gives every call exactly one result, and ends every turn once", async () => {
  await fc.assert(
    fc.property(worlds, (world) => {
      const ids = (type, key) => of(world, type).map(({ data }) => data[key]);
      expect(ids("ToolCallCompleted", "callId").sort()).toEqual(ids("ToolCallRequested", "callId").sort());
      expect(ids("TurnEnded", "turnId")).toEqual(ids("TurnStarted", "turnId"));
      expect(foldEvents(world.events).filter(isOpen)).toEqual([]);
    }),
    RUNS,
  );
});

it("builds a valid history at every request, in which no message is lost and no prefix changes", async () => {
  await fc.assert(
    fc.property(worlds, (world) => {
      const history = new History();
      let previous = [];
      for (const event of world.events) {
        if (event.type === "ModelRequested") {
          const messages = [...history.messages];
          expect(messages.slice(0, previous.length)).toEqual(previous);
          expect(messages.at(-1).role).not.toBe("assistant");
          for (const [index, { parts = [] }] of messages.entries()) {
            const asked = parts.flatMap(({ callId }) => callId ?? []);
            expect(messages[index + 1]?.results?.map(({ callId }) => callId) ?? []).toEqual(asked);
          }
          previous = messages;
        }
        history.apply(event);
      }
      const heard = history.messages.filter(({ role }) => role === "user").map(({ text }) => text);
      expect(heard).toEqual(of(world, "MessageSent").map(({ data }) => data.text));
    }),
    RUNS,
  );
});

it("folds the same transcript from any cut, given only the open items and the last", async () => {
  await fc.assert(
    fc.property(worlds, fc.nat(), ({ events }, n) => {
      const cut = n % events.length;
      const before = JSON.parse(JSON.stringify(foldEvents(events.slice(0, cut))));
      const inPlay = before.filter((item) => isOpen(item) || item === before.at(-1));
      const settled = before.filter((item) => !inPlay.includes(item));
      const items = [...settled, ...foldEvents(events.slice(cut), inPlay)].sort((a, b) => a.pos - b.pos);
      expect(items).toEqual(foldEvents(events));
    }),
    RUNS,
  );
});

it("ignores a cancel meant for an earlier turn", () => {
  const { state } = play([]);
  const running = evolve(state, { type: "TurnStarted", data: { turnId: "t2" }, pos: 2 });
  expect(decide(running, { type: "CancelTurn", turnId: "t1" }).events).toEqual([]);
  expect(decide(running, { type: "CancelTurn", turnId: "t2" }).events).toMatchObject([{ type: "CancelRequested" }]);
});
