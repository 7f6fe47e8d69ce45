import { useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";

const MARGIN_ROWS = 10;

/** Which of `count` rows of one height to render: `from` up to, but without, `to`. `ref` goes on what scrolls. */
export function useWindow(count: number, rowHeight: number, startAt = 0) {
  const ref = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(startAt);
  const [visible, setVisible] = useState(0);
  // biome-ignore lint/correctness/useExhaustiveDependencies: `startAt` only says which row is in the middle at first
  useLayoutEffect(() => {
    const box = ref.current;
    if (!box) return;
    const measure = () => {
      setTop(Math.floor(box.scrollTop / rowHeight));
      setVisible(Math.ceil(box.clientHeight / rowHeight));
    };
    // Rendering before the next paint leaves no blank rows in a quick scroll.
    const onScroll = () => flushSync(measure);
    box.scrollTop = startAt * rowHeight - box.clientHeight / 2;
    measure();
    const sizes = new ResizeObserver(measure);
    sizes.observe(box);
    box.addEventListener("scroll", onScroll);
    return () => {
      sizes.disconnect();
      box.removeEventListener("scroll", onScroll);
    };
  }, [rowHeight]);
  const from = Math.max(0, Math.min(top, count - visible) - MARGIN_ROWS);
  return {
    ref,
    from,
    to: Math.min(count, from + visible + 2 * MARGIN_ROWS),
    visible,
    /** For the element around the rendered rows. */
    style: { height: count * rowHeight, paddingTop: from * rowHeight },
    bringIntoView(index: number): void {
      const box = ref.current;
      if (!box) return;
      box.scrollTop = Math.min(index * rowHeight, Math.max(box.scrollTop, (index + 1) * rowHeight - box.clientHeight));
    },
  };
}
