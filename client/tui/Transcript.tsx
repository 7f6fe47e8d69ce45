import { Box, Text, useStdout, useWindowSize } from "ink";
import { memo, useLayoutEffect, useMemo, useState } from "react";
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

/**
 * Prints what is finished into the terminal's scrollback, once, and shows the rest. Give it a new `key` for another
 * conversation. It does without ink's `Static`, which lays out all that it prints and keeps a copy for ever.
 */
export const Transcript = memo(({ items, maxLiveRows, title }: Props) => {
  const { write } = useStdout();
  const width = useWindowSize().columns;
  const [printer] = useState(() => new Printer(title));
  const [finished] = useState<string[][]>([]);
  const [highlighterTried, setHighlighterTried] = useState(false);
  // What is printed cannot be coloured later, so the first code block waits for the highlighter.
  const waiting = !highlighterTried && printer.unprinted(items).some(({ text }) => needsHighlighter(text));
  const most = Math.max(0, Math.min(maxLiveRows, MOST_LIVE_ROWS));

  // Taken while rendering, so that a row leaves the live area in the very frame that prints it.
  const live = useMemo(() => {
    if (waiting) return [];
    finished.push(printer.take(items, width));
    return printer.live(items, width, most);
  }, [printer, finished, items, width, most, waiting]);

  useLayoutEffect(() => {
    const rows = finished.splice(0).flat();
    if (rows.length > 0) write(`${rows.join("\n")}\n`);
  });

  useLayoutEffect(() => {
    const settle = () => setHighlighterTried(true);
    if (waiting) loadHighlighter().then(settle, settle);
  }, [waiting]);

  return (
    <Box flexDirection="column" flexShrink={0}>
      {live.map((row, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row is its place
        <Text key={index} wrap="truncate-end">
          {row || " "}
        </Text>
      ))}
    </Box>
  );
});
