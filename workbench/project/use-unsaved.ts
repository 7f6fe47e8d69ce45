import { remembered, type Store, useStore } from "../app/store.ts";

const held = new Map<string, Store<unknown>>();

/** Text that is being written. This browser keeps it until it is set to `null`, when it is saved or discarded. */
export function useUnsaved<T>(name: string): [T | null, (value: T | null) => void] {
  const kept = (held.get(name) ?? remembered(`unsaved:${name}`, null)) as Store<T | null>;
  held.set(name, kept);
  return [useStore(kept), kept.set];
}
