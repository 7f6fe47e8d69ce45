import { useCallback, useLayoutEffect, useRef, useState } from "react";

const NEAR_END = 24;

/** Keeps a scroller at its end as its content grows, from the start and whenever the user returns there. */
export function useFollow() {
  const ref = useRef<HTMLElement>(null);
  const last = useRef({ following: true, top: 0, height: 0 });
  const [following, setFollowing] = useState(true);

  const onScroll = useCallback(() => {
    if (!ref.current) return;
    const { scrollTop: top, scrollHeight: height, clientHeight } = ref.current;
    const below = height - top - clientHeight;
    // Content that shrinks also moves the position up, and that is not the user leaving.
    const up = last.current.top - top - Math.max(0, last.current.height - height);
    const left = up > 0 && below > 1;
    const following = !left && (last.current.following || below < NEAR_END);
    last.current = { following, top, height };
    setFollowing(following);
  }, []);

  const follow = useCallback(() => {
    const box = ref.current;
    if (!box) return;
    box.scrollTop = box.scrollHeight;
    last.current = { following: true, top: box.scrollTop, height: box.scrollHeight };
    setFollowing(true);
  }, []);

  const pin = useCallback(() => {
    if (!last.current.following) return;
    // The user may have scrolled since the last scroll event, which comes only once a frame.
    onScroll();
    if (last.current.following) follow();
  }, [onScroll, follow]);

  useLayoutEffect(() => {
    if (!ref.current) return;
    // The windowed list writes its height as a style whenever a row's size changes.
    const observer = new MutationObserver(pin);
    observer.observe(ref.current, { subtree: true, attributeFilter: ["style"] });
    return () => observer.disconnect();
  }, [pin]);

  return { ref, following, follow, pin, onScroll };
}
