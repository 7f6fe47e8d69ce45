import { Box, type DOMElement, render, Text, useCursor, useStdout } from "ink";
import { useEffect, useLayoutEffect, useRef, useSyncExternalStore } from "react";
import { statusOf } from "../../domain/conversation/state.ts";
import type { Controller } from "./controller.ts";
import { inkOutput } from "./render/ink-output.ts";
import { Transcript } from "./Transcript.tsx";
import { footer, requestRows, SPIN_MS } from "./view.ts";

const stdout = inkOutput();

interface Props {
  controller: Controller;
  /** Ink shows the cursor only in the first write after it was set. This says whether the next frame still has it. */
  cursorKept: { current: boolean };
  onLeft(): void;
}

function App({ controller, cursorKept, onLeft }: Props) {
  useSyncExternalStore(controller.subscribe, () => controller.version);
  const { write } = useStdout();
  const { session, chooser, leaving, changed } = controller;
  const { state, items, loaded, hasMoreBefore } = session.snapshot;
  const size = { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  const { rows, x, y } = footer(controller, size);

  const box = useRef<DOMElement>(null);
  const cursor = {
    x,
    // Read when the frame is written: only then is the transcript's height known.
    get y() {
      return (box.current?.yogaNode?.getComputedTop() ?? 0) + y;
    },
  };
  const { setCursorPosition } = useCursor();
  setCursorPosition(leaving ? undefined : cursor);

  const room = leaving || chooser?.prompt.call ? 0 : size.rows - rows.length - 1;
  const drawn = useRef<unknown[]>([]);
  const sources = [loaded && items, room, size.columns, chooser];
  cursorKept.current = controller.printing.length === 0 && sources.every((source, at) => source === drawn.current[at]);
  drawn.current = sources;

  const asked = useRef<typeof chooser>(undefined);
  useLayoutEffect(() => {
    const notes = controller.printing.splice(0);
    const request = chooser && chooser !== asked.current ? requestRows(chooser, size.columns) : [];
    asked.current = chooser;
    for (const printed of [...notes, request]) if (printed.length > 0) write(`\n${printed.join("\n")}\n`);
    if (leaving) onLeft();
  });

  const working = statusOf(state) === "RUNNING";
  useEffect(() => {
    const timer = working ? setInterval(changed, SPIN_MS) : undefined;
    return () => clearInterval(timer);
  }, [working, changed]);

  const earlier = hasMoreBefore ? " (latest part; /export has it all)" : "";
  const title = session.start.id && `${state.title ?? "Untitled"}${earlier}`;
  return (
    <Box flexDirection="column">
      {loaded && !state.deleted && <Transcript items={items} maxLiveRows={room} title={title} />}
      <Box ref={box} flexDirection="column">
        {(leaving ? [] : rows).map((row, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a row is its place
          <Text key={index} wrap="truncate-end">
            {row || " "}
          </Text>
        ))}
      </Box>
    </Box>
  );
}

/** Draws until the controller leaves, and then leaves only the scrollback behind. */
export async function show(controller: Controller): Promise<void> {
  const onLeft = () => setImmediate(() => app.unmount());
  const cursorKept = { current: false };
  const app = render(<App {...{ controller, cursorKept, onLeft }} />, {
    stdout,
    onRender() {
      if (!cursorKept.current) controller.changed();
      cursorKept.current = false;
    },
    // Otherwise ink draws nothing live where CI is set.
    interactive: true,
    exitOnCtrlC: false,
    maxFps: 60,
  });
  process.stdout.on("resize", controller.changed);
  await app.waitUntilExit().finally(() => process.stdout.off("resize", controller.changed));
}
