import { useCallback, useLayoutEffect, useRef, useState } from "react";

const NEAR_END = 24;

/** Keeps a scroller at its end as its content grows, from the start and whenever the user returns there. */
export function useFollow() {
  const ref = useRef<HTMLElement>(null);
  const last = useRef({ following: true, top: 0, height: 0 });
  const [following, setFollowing] = useState(true);

  const pin = useCallback(() => {
    const box = ref.current;
    if (!box || !last.current.following) return;
    box.scrollTop = box.scrollHeight;
    last.current = { following: true, top: box.scrollTop, height: box.scrollHeight };
  }, []);

  const follow = useCallback(() => {
    last.current.following = true;
    setFollowing(true);
    pin();
  }, [pin]);

  function onScroll() {
    if (!ref.current) return;
    const { scrollTop: top, scrollHeight: height, clientHeight } = ref.current;
    const below = height - top - clientHeight;
    // Content that shrinks also moves the position up, and that is not the user leaving.
    const up = last.current.top - top - Math.max(0, last.current.height - height);
    const left = up > 0 && below > 1;
    const following = !left && (last.current.following || below < NEAR_END);
    last.current = { following, top, height };
    setFollowing(following);
  }

  useLayoutEffect(() => {
    if (!ref.current) return;
    // The windowed list writes its height as a style whenever a row's size changes.
    const observer = new MutationObserver(pin);
    observer.observe(ref.current, { subtree: true, attributeFilter: ["style"] });
    return () => observer.disconnect();
  }, [pin]);

  return { ref, following, follow, pin, onScroll };
}
