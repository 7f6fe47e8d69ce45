import { Box, Text, useStdout } from "ink";
import { memo, useCallback, useLayoutEffect, useState, useSyncExternalStore } from "react";
import type { Item } from "../../domain/transcript/items.ts";
import { loadHighlighter, needsHighlighter } from "./render/code.ts";
import { Printer } from "./render/printer.ts";

/** A tall live area would not fit a window that is made smaller. */
const MOST_LIVE_ROWS = 12;

interface Props {
  items: readonly Item[];
  maxLiveRows: number;
  /** Printed once, as a divider above the items. */
  title?: string;
}

function useColumns(): number {
  const { stdout } = useStdout();
  const subscribe = useCallback(
    (changed: () => void) => {
      stdout.on("resize", changed);
      return () => void stdout.off("resize", changed);
    },
    [stdout],
  );
  return useSyncExternalStore(subscribe, () => stdout.columns || 80);
}

/**
 * Prints what is finished into the terminal's scrollback, once, and shows the rest. Give it a new `key` for another
 * conversation. It does without ink's `Static`, which lays out all that it prints and keeps a copy for ever.
 */
export const Transcript = memo(({ items, maxLiveRows, title }: Props) => {
  const { write } = useStdout();
  const width = useColumns();
  const [printer] = useState(() => new Printer(title));
  const [live, setLive] = useState<string[]>([]);
  const [colours, setColours] = useState<"unasked" | "loading" | "settled">("unasked");
  const most = Math.max(0, Math.min(maxLiveRows, MOST_LIVE_ROWS));

  useLayoutEffect(() => {
    if (colours === "loading") return;
    // What is printed cannot be coloured later, so the first code block waits for the highlighter.
    if (colours === "unasked" && printer.unprinted(items).some(({ text }) => needsHighlighter(text))) {
      const settle = () => setColours("settled");
      loadHighlighter().then(settle, settle);
      return setColours("loading");
    }
    const rows = printer.take(items, width);
    if (rows.length > 0) write(`${rows.join("\n")}\n`);
    setLive(printer.live(items, width, most));
  }, [printer, items, width, most, colours, write]);

  return (
    <Box flexDirection="column" flexShrink={0}>
      {live.slice(0, most).map((row, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row is its place
        <Text key={index} wrap="truncate-end">
          {row || " "}
        </Text>
      ))}
    </Box>
  );
});
