import { useState } from "react";
import { clip } from "../../domain/text.ts";
import { language, t } from "../app/i18n.ts";
import { Button } from "../ui/controls.tsx";

/** Laying out much more than this at once holds up the page. */
const PIECE = 20_000;

/** Text of any size, a piece at a time. */
export function LongText({ text }: { text: string }) {
  const [count, setCount] = useState(1);
  const pieces: { from: number; text: string }[] = [];
  let from = 0;
  while (pieces.length < count && from < text.length) {
    const most = clip(text.slice(from), PIECE);
    const lineEnd = from + most.length < text.length ? most.lastIndexOf("\n") + 1 : 0;
    const piece = lineEnd > PIECE / 2 ? most.slice(0, lineEnd) : most;
    pieces.push({ from, text: piece });
    from += piece.length;
  }
  const left = (text.length - from).toLocaleString(language);
  return (
    <div className="timeline-text">
      {pieces.map((piece) => (
        <pre key={piece.from}>{piece.text}</pre>
      ))}
      {from < text.length && (
        <Button look="quiet" onClick={() => setCount(count + 1)}>
          {t(`Show more (${left} characters left)`, `显示更多（还剩 ${left} 个字符）`)}
        </Button>
      )}
    </div>
  );
}
