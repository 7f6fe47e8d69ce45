import { useEffect, useState } from "react";
import { SHELLS } from "../../client/api/shells.ts";
import type { ShellEnding } from "../../domain/outpost/shells.ts";
import { useApi } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useConversation } from "../conversation/context.ts";

function troubleOf({ cause, exitCode }: ShellEnding): string | undefined {
  if (exitCode) return t(`The shell exited with code ${exitCode}.`, `Shell 已退出，退出码 ${exitCode}。`);
  const cut = cause === "lost" || cause === "stopped";
  return cut ? t("The shell ended with its probe.", "Probe 已停止，Shell 随之结束。") : undefined;
}

/** The conversation's open shells, whoever opens and closes them, and why those that ended badly did. */
export function useShells() {
  const { id, live } = useConversation();
  const { data, error, refetch } = useApi(SHELLS, { conversationId: id });
  const [troubles, setTroubles] = useState<Record<string, string | undefined>>({});
  useEffect(
    () =>
      live.subscribe((events) => {
        for (const { type, data } of events) {
          if (type === "ShellClosed") setTroubles((known) => ({ ...known, [data.id]: troubleOf(data) }));
        }
        if (events.some(({ type }) => type === "ShellOpened" || type === "ShellClosed")) refetch();
      }),
    [live, refetch],
  );
  return { shells: data?.shells ?? [], troubles, error };
}

const keyOf = (conversationId: string) => `anima.shell.${conversationId}`;

/** The shell that this browser tab shows, across reloads. */
export function useChosenShell() {
  const key = keyOf(useConversation().id);
  const [chosen, setChosen] = useState(() => sessionStorage.getItem(key));
  useEffect(() => (chosen ? sessionStorage.setItem(key, chosen) : sessionStorage.removeItem(key)), [key, chosen]);
  return [chosen, setChosen] as const;
}
