import { useSyncExternalStore } from "react";

export interface Store<T> {
  get(): T;
  set(value: T): void;
  subscribe(listener: () => void): () => void;
}

export function store<T>(value: T): Store<T> {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const listener of listeners) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** A store that this browser remembers. */
export function remembered<T>(name: string, fallback: T): Store<T> {
  const key = `anima:${name}`;
  const inner = store<T>(JSON.parse(localStorage.getItem(key) ?? "null") ?? fallback);
  inner.subscribe(() => localStorage.setItem(key, JSON.stringify(inner.get())));
  return inner;
}

export const useStore = <T>({ subscribe, get }: Store<T>): T => useSyncExternalStore(subscribe, get);
