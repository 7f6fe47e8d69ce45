import "./shells.css";
import { Bot, Plus, SquareTerminal, X } from "lucide-react";
import { lazy, type ReactNode, Suspense, useEffect, useRef, useState } from "react";
import { CLOSE_SHELL, OPEN_SHELL } from "../../client/api/shells.ts";
import { showError, useHabitat, useLinkStatus } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useOutpostOnline } from "../context/workspace.tsx";
import { type Reveal, useConversation, useLive } from "../conversation/context.ts";
import { IconButton, Loading, Problem } from "../ui/controls.tsx";
import { useAction } from "../ui/use-action.ts";
import { isLight } from "./palette.ts";
import { useChosenShell, useShells } from "./use-shells.ts";

const ShellView = lazy(async () => ({ default: (await import("./ShellView.tsx")).ShellView }));

/** Near the size of a character, so that the first prompt is drawn for about the right width. */
const CELL = { width: 7.3, height: 16 };

/** The agent's commands, which are `children`, and the user's own shells beside them. */
export function ShellTabs({ asked, children }: { asked?: Reveal; children: ReactNode }) {
  const habitat = useHabitat();
  const { id: conversationId } = useConversation();
  const outpostInstanceId = useLive(({ state }) => state.outpostInstanceId ?? "");
  const { shells: open, troubles, error } = useShells();
  const [chosen, setChosen] = useChosenShell();
  const [focus, setFocus] = useState(0);
  const strip = useRef<HTMLDivElement>(null);
  const stack = useRef<HTMLDivElement>(null);
  const outpostOnline = useOutpostOnline();
  const online = useLinkStatus().state === "online" && outpostOnline !== false;
  // The screen of a shell that ended badly stays until the user leaves it, since it may say why.
  const trouble = chosen ? troubles[chosen] : undefined;
  const lingers = chosen && trouble && !open.some(({ id }) => id === chosen);
  const shells = lingers ? [...open, { id: chosen, outpostInstanceId }] : open;
  const offline = t("Offline. What you type is sent when the link is back.", "已离线。输入的内容会在恢复连接后发送。");
  const shown = shells.find(({ id }) => id === chosen);
  // A shell keeps its name while others close.
  const numbers = useRef(new Map<string, number>()).current;
  for (const { id } of shells) {
    if (!numbers.has(id)) numbers.set(id, Math.max(0, ...shells.map((other) => numbers.get(other.id) ?? 0)) + 1);
  }
  useEffect(() => {
    if (asked?.pane === "terminals" && asked.callId) setChosen(null);
  }, [asked, setChosen]);

  function choose(id: string): void {
    setChosen(id);
    setFocus((count) => count + 1);
  }
  const opening = useAction(async () => {
    const { clientWidth = 0, clientHeight = 0 } = stack.current ?? {};
    const cells = (pixels: number, cell: number) => Math.min(Math.max(Math.floor(pixels / cell) - 3, 10), 200);
    const size = { cols: cells(clientWidth, CELL.width), rows: cells(clientHeight, CELL.height) };
    const opened = await habitat.request(OPEN_SHELL, { conversationId, ...size, light: isLight() }).catch(showError);
    if (opened) choose(opened.openShell.id);
  });

  return (
    <div className="context-fill">
      <div ref={strip} className="context-head shells-strip">
        <div className="shells-tabs">
          <span className="shells-tab">
            <button type="button" aria-pressed={!shown} onClick={() => setChosen(null)}>
              <Bot />
              Agent
            </button>
          </span>
          {shells.map((shell) => {
            const name = `Shell ${numbers.get(shell.id)}`;
            return (
              <span key={shell.id} className="shells-tab">
                <button type="button" aria-pressed={shell === shown} onClick={() => choose(shell.id)}>
                  <SquareTerminal />
                  {name}
                </button>
                <IconButton
                  icon={X}
                  label={t(`Close ${name}`, `关闭 ${name}`)}
                  disabled={!online && !troubles[shell.id]}
                  onClick={() =>
                    troubles[shell.id] ? setChosen(null) : habitat.request(CLOSE_SHELL, { shell }).catch(showError)
                  }
                />
              </span>
            );
          })}
        </div>
        <IconButton
          icon={Plus}
          label={t("New shell", "新建 Shell")}
          disabled={!online || opening.busy}
          onClick={opening.run}
        />
      </div>
      <Problem error={error} />
      <div ref={stack} className="context-stack">
        <div className="context-fill" inert={!!shown}>
          {children}
        </div>
        {shown && (
          <div className="context-fill shells-view">
            {(trouble || !online) && (
              <p className="shells-note" role="status">
                {trouble ?? offline}
              </p>
            )}
            <Suspense fallback={<Loading />}>
              <ShellView
                key={shown.id}
                shell={shown}
                focus={focus}
                onLeave={() => strip.current?.querySelector<HTMLElement>("[aria-pressed=true]")?.focus()}
              />
            </Suspense>
          </div>
        )}
      </div>
    </div>
  );
}
