import { useEffect, useEffectEvent, useRef, useState } from "react";
import { ShellLink, type ShellRef } from "../../client/api/shells.ts";
import { useHabitat } from "../app/habitat.tsx";
import { Problem } from "../ui/controls.tsx";
import { mountEmulator } from "./emulator.ts";
import { TouchKeys } from "./TouchKeys.tsx";

interface Props {
  shell: ShellRef;
  /** Each new value above 0 takes the focus. */
  focus: number;
  onLeave(): void;
}

export function ShellView({ shell: { id, outpostInstanceId }, focus, onLeave }: Props) {
  const habitat = useHabitat();
  const host = useRef<HTMLDivElement>(null);
  const emulator = useRef<ReturnType<typeof mountEmulator>>(undefined);
  const [error, setError] = useState<unknown>();
  const leave = useEffectEvent(onLeave);
  useEffect(() => {
    if (!host.current) return;
    const gone = new AbortController();
    const link = new ShellLink(habitat, { id, outpostInstanceId }, gone.signal);
    emulator.current = mountEmulator(host.current, link, gone.signal, leave);
    emulator.current.ended.catch(setError);
    return () => gone.abort();
  }, [habitat, id, outpostInstanceId]);
  useEffect(() => {
    if (focus > 0) emulator.current?.focus();
  }, [focus]);
  return (
    <>
      <Problem error={error} />
      <TouchKeys press={(sequence) => emulator.current?.press(sequence)} />
      <div ref={host} className="shells-screen" />
    </>
  );
}
