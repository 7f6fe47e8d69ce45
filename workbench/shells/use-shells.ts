import { useEffect, useState } from "react";
import { SHELLS } from "../../client/api/shells.ts";
import { useApi } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useConversation } from "../conversation/context.ts";
import { toast } from "../ui/toasts.tsx";

/** The conversation's open shells, whoever opens and closes them. */
export function useShells() {
  const { id, live } = useConversation();
  const { data, error, refetch } = useApi(SHELLS, { conversationId: id });
  useEffect(
    () =>
      live.subscribe((events) => {
        if (events.some(({ type }) => type === "ShellOpened" || type === "ShellClosed")) refetch();
        for (const { type, data } of events) {
          if (type !== "ShellClosed") continue;
          const { cause, exitCode } = data;
          if (exitCode) toast(t(`A shell exited with code ${exitCode}.`, `Shell 已退出，退出码 ${exitCode}。`));
          else if (cause === "lost" || cause === "stopped")
            toast(t("A shell ended with its probe.", "Probe 已停止，Shell 随之结束。"));
        }
      }),
    [live, refetch],
  );
  return { shells: data?.shells ?? [], error };
}

const keyOf = (conversationId: string) => `anima.shell.${conversationId}`;

/** The shell that this browser tab shows, across reloads. */
export function useChosenShell() {
  const key = keyOf(useConversation().id);
  const [chosen, setChosen] = useState(() => sessionStorage.getItem(key));
  useEffect(() => (chosen ? sessionStorage.setItem(key, chosen) : sessionStorage.removeItem(key)), [key, chosen]);
  return [chosen, setChosen] as const;
}
