import { useCallback, useLayoutEffect, useRef, useState } from "react";

const NEAR_END = 24;

/**
 * Keeps a windowed list's scroller at its end, from the start and whenever the user returns there.
 * Laying out rows moves the position too, either way. Each such move is undone before its scroll event comes, so an
 * event that finds the position further up is the user's.
 */
export function useFollow() {
  const ref = useRef<HTMLElement>(null);
  const last = useRef({ following: true, top: 0, height: 0 });
  const [following, setFollowing] = useState(true);

  const onScroll = useCallback(() => {
    if (!ref.current) return;
    const { scrollTop: top, scrollHeight: height, clientHeight } = ref.current;
    const below = height - top - clientHeight;
    const left = top < last.current.top && below > 1;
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
    if (last.current.following) follow();
  }, [follow]);

  useLayoutEffect(() => {
    const box = ref.current;
    if (!box) return;
    // The list writes its height and its rows' places as styles. It also restyles itself when scrolling starts or
    // ends, and pinning then would undo a scroll of the user's whose event has yet to come.
    const observer = new MutationObserver((changes) => {
      if (!last.current.following) return;
      const rowsMoved = changes.some(({ target }) => target.parentElement !== box);
      if (rowsMoved || box.scrollHeight !== last.current.height) follow();
    });
    observer.observe(box, { subtree: true, attributeFilter: ["style"] });
    return () => observer.disconnect();
  }, [follow]);

  return { ref, following, follow, pin, onScroll };
}
