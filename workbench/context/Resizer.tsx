import { useRef } from "react";
import { t } from "../app/i18n.ts";
import { contextWidth } from "../app/preferences.ts";
import { useStore } from "../app/store.ts";

const NARROWEST = 320;
/** As in the style sheet, which also holds it when the window shrinks. */
const widest = () => Math.max(NARROWEST, innerWidth - 680);
const KEY_STEP = 24;

const resize = (width: number) => contextWidth.set(Math.round(Math.max(NARROWEST, Math.min(width, widest()))));

export function Resizer() {
  const width = Math.min(useStore(contextWidth), widest());
  const rightEdge = useRef(0);
  return (
    // biome-ignore lint/a11y/useSemanticElements: a splitter takes the focus, which a rule does not
    <div
      className="context-resizer"
      role="separator"
      tabIndex={0}
      aria-label={t("Resize the Context column", "调整上下文栏宽度")}
      aria-orientation="vertical"
      aria-valuemin={NARROWEST}
      aria-valuemax={widest()}
      aria-valuenow={width}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
        rightEdge.current = event.clientX + width;
      }}
      onPointerMove={({ currentTarget, pointerId, clientX }) => {
        if (currentTarget.hasPointerCapture(pointerId)) resize(rightEdge.current - clientX);
      }}
      onKeyDown={(event) => {
        const wanted = { ArrowLeft: width + KEY_STEP, ArrowRight: width - KEY_STEP, Home: 0, End: widest() }[event.key];
        if (wanted === undefined) return;
        event.preventDefault();
        resize(wanted);
      }}
    />
  );
}
