import { type KeyboardEvent, useEffect, useId, useState } from "react";
import { isComposing } from "./controls.tsx";

/** A list under a text field, worked with the arrow keys and Enter while the field keeps the focus. */
export function useChoice<T>(choices: readonly T[], choose: (choice: T) => void) {
  const id = useId();
  const [wanted, setActive] = useState(0);
  const active = Math.min(wanted, choices.length - 1);
  useEffect(() => {
    document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [id, active]);
  return {
    active: choices[active],
    reset: () => setActive(0),
    /** Whether it took the key. */
    onKeyDown(event: KeyboardEvent): boolean {
      const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
      const choice = choices[active];
      if (step === undefined || choice === undefined || isComposing(event)) return false;
      event.preventDefault();
      if (step) setActive((active + step + choices.length) % choices.length);
      else choose(choice);
      return true;
    },
    fieldProps: choices.length > 0 ? { "aria-controls": id, "aria-activedescendant": `${id}-${active}` } : {},
    listProps: { id, role: "listbox", tabIndex: 0 },
    optionProps: (choice: T, index: number) => ({
      id: `${id}-${index}`,
      role: "option",
      className: "option",
      "aria-selected": index === active,
      onMouseDown: (event: { preventDefault(): void }) => event.preventDefault(),
      onClick: () => choose(choice),
    }),
  };
}
