import { useState } from "react";

/** Something that the user starts and waits for. `run` never rejects: a failure is in `error`. */
export function useAction<Args extends unknown[]>(action: (...args: Args) => Promise<unknown>) {
  const [{ busy, error }, setProgress] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  async function run(...args: Args): Promise<void> {
    setProgress({ busy: true });
    try {
      await action(...args);
      setProgress({ busy: false });
    } catch (failure) {
      setProgress({ busy: false, error: failure });
    }
  }
  return { run, busy, error };
}
