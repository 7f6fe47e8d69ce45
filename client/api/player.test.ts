import * as fc from "fast-check";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { evolve, NO_CONVERSATION } from "../../domain/conversation/state.ts";
import { NO_USAGE } from "../../domain/model/types.ts";
import { foldEvents } from "../../domain/transcript/fold.ts";
import { Player } from "./player.ts";

/** Turns of ten events, a second apart. Every seventh turn is rewound. */
function stream(turns) {
  const events = [];
  const add = (type, data) =>
    events.push({ type, data, pos: events.length + 1, at: new Date(events.length * 1000).toISOString(), actor: "me" });
  for (let turn = 1; turn <= turns; turn++) {
    const toPos = add("MessageSent", { requestId: `r${turn}`, text: `Question ${turn}` });
    add("TurnStarted", { turnId: `t${turn}` });
    add("ModelRequested", { model: "m", bodyHash: "" });
    for (const text of "abcd") add("TextStreamed", { text });
    add("ModelResponded", { finish: "stop", usage: { ...NO_USAGE, input: turn }, parts: [] });
    add("TurnEnded", { turnId: `t${turn}`, outcome: "completed", usage: NO_USAGE });
    if (turn % 7) add("TitleSet", { title: `Title ${turn}` });
    else add("Rewound", { toPos });
  }
  return events;
}

function playerOf(events) {
  const player = new Player();
  player.load(events);
  vi.runAllTimers();
  return player;
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

it.each([
  [300, 30],
  [7000, 3],
])("gives what folding from the start gives, after any seeks through %i turns", async (turns, numRuns) => {
  const events = stream(turns);
  const player = playerOf(events);
  const check = (pos) => {
    player.seek(pos);
    const past = events.slice(0, pos);
    expect(player.playback.snapshot.state).toEqual(past.reduce(evolve, NO_CONVERSATION));
    expect(JSON.stringify(player.playback.snapshot.items)).toBe(JSON.stringify(foldEvents(past)));
  };
  await fc.assert(fc.property(fc.integer({ min: 1, max: events.length }), check), { seed: 1, numRuns });
});

it("covers a long way in several tasks, and heeds a seek made meanwhile", () => {
  const player = new Player();
  player.load(stream(1000));
  expect(player.playback).toMatchObject({ pos: 10_000, snapshot: undefined });
  player.seek(7001);
  vi.runAllTimers();
  expect(player.playback).toMatchObject({ pos: 7001, snapshot: { state: { headPos: 7001 } } });
});

it("steps by event and by turn, stops at both ends, and keeps its place when the stream grows", () => {
  const player = playerOf(stream(2));
  const after = (move, by) => {
    player[move](by);
    return player.playback.pos;
  };
  expect([-1, -1, -1, -1, 1].map((by) => after("stepTurn", by))).toEqual([19, 9, 1, 1, 9]);
  expect([1, -2, 99].map((by) => after("step", by))).toEqual([10, 8, 20]);
  player.load(stream(3));
  expect([player.playback.pos, after("stepTurn", 1)]).toEqual([20, 29]);
});

it("plays from the start at the recorded pace times the speed, and rests at the end", () => {
  const player = playerOf(stream(2));
  player.play();
  vi.advanceTimersByTime(3000);
  expect(player.playback).toMatchObject({ pos: 4, playing: true });
  player.setSpeed(4);
  vi.advanceTimersByTime(1000);
  player.pause();
  vi.runAllTimers();
  expect(player.playback).toMatchObject({ pos: 8, playing: false });
  player.toggle();
  vi.runAllTimers();
  expect(player.playback).toMatchObject({ pos: 20, playing: false });
});
