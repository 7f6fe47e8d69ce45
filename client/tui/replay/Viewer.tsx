import { Box, render, Text, useApp, useInput } from "ink";
import { useMemo, useState, useSyncExternalStore } from "react";
import type { RecordedEvent } from "../../../domain/conversation/events.ts";
import { Player, SPEEDS } from "../../api/player.ts";
import { inkOutput } from "../render/ink-output.ts";
import { cyan, dim, safe } from "../render/style.ts";
import { Transcript } from "../Transcript.tsx";

const BAR = 16;
/** Events. Printing all that lies on a longer way would take a while, and only its end would be in sight. */
const LONG_JUMP = 2000;
const KEYS = "space pause · ←→ event · ↑↓ turn · +- speed · g G start, end · q quit";

function Viewer({ player, events }: { player: Player; events: readonly RecordedEvent[] }) {
  const { exit } = useApp();
  const { pos, playing, speed, snapshot } = useSyncExternalStore(player.subscribe, () => player.playback);
  const turnStarts = useMemo(() => events.filter(({ type }) => type === "TurnStarted").map(({ pos }) => pos), [events]);

  // What is printed cannot be taken back, so a move backwards prints its turn afresh.
  const [shown, setShown] = useState({ at: 0, pass: 0, from: 0, title: "" });
  const at = snapshot?.state.headPos ?? 0;
  if (at < shown.at || at > shown.at + LONG_JUMP) {
    const from = snapshot?.items.findLast(({ role }) => role === "user")?.pos ?? 0;
    setShown({ at, pass: shown.pass + 1, from, title: `${at < shown.at ? "Back" : "On"} to event ${at}` });
  } else if (at > shown.at) setShown({ ...shown, at });
  const items = useMemo(() => {
    const all = snapshot?.items ?? [];
    return shown.from ? all.slice(all.findLastIndex((item) => item.pos < shown.from) + 1) : all;
  }, [snapshot, shown.from]);

  useInput((input, key) => {
    if (key.leftArrow || key.rightArrow) player.step(key.leftArrow ? -1 : 1);
    if (key.upArrow || key.downArrow) player.stepTurn(key.upArrow ? -1 : 1);
    if (key.escape) exit();
    // Keys pressed quickly arrive together.
    for (const letter of input) {
      const now = player.playback.speed;
      if (letter === " ") player.toggle();
      if (letter === "+" || letter === "=") player.setSpeed(SPEEDS.find((next) => next > now) ?? now);
      if (letter === "-") player.setSpeed(SPEEDS.findLast((next) => next < now) ?? now);
      if (letter === "g" || letter === "G") player.seek(letter === "g" ? 1 : events.length);
      if (letter === "q") exit();
    }
  });

  const filled = Math.round((BAR * pos) / events.length);
  const progress = [
    `${playing ? "playing" : pos === events.length ? "ended" : "paused"} ${speed}x`,
    `event ${pos}/${events.length}`,
    `turn ${turnStarts.findLastIndex((start) => start <= pos) + 1}/${turnStarts.length}`,
    safe(events[pos - 1]?.type ?? ""),
  ];
  return (
    <Box flexDirection="column">
      <Transcript key={shown.pass} items={items} title={shown.title} maxLiveRows={process.stdout.rows - 5} />
      <Text> </Text>
      <Text wrap="truncate-end">{`${cyan("█".repeat(filled))}${dim("░".repeat(BAR - filled))} ${progress.join(" · ")}`}</Text>
      <Text wrap="truncate-end">{dim(KEYS)}</Text>
    </Box>
  );
}

export async function showReplay(events: readonly RecordedEvent[], speed: number): Promise<void> {
  const player = new Player();
  player.load(events);
  player.seek(1);
  player.setSpeed(speed);
  player.play();
  const app = render(<Viewer player={player} events={events} />, { stdout: inkOutput(), interactive: true });
  await app.waitUntilExit().finally(() => player.stop());
}
