import { X } from "lucide-react";
import { t } from "../app/i18n.ts";
import { store, useStore } from "../app/store.ts";
import { Button, IconButton } from "./controls.tsx";

interface Toast {
  text: string;
  level: "info" | "error";
  action?: { label: string; run(): void };
}

const toasts = store<Toast[]>([]);
const dismiss = (gone: Toast) => toasts.set(toasts.get().filter((shown) => shown !== gone));

export function toast(text: string, level: Toast["level"] = "info", action?: Toast["action"]): void {
  const added = { text, level, action };
  toasts.set([...toasts.get().filter((shown) => shown.text !== text), added].slice(-4));
  // Several lines, such as the commands that /mcp lists, are read at the reader's own pace.
  if (!text.includes("\n")) setTimeout(dismiss, level === "error" ? 15_000 : 7000, added);
}

export function Toasts() {
  return (
    <div className="toasts" role="status">
      {useStore(toasts).map((shown) => (
        <div key={shown.text} className={`toast row ${shown.level}`}>
          <span className="grow">{shown.text}</span>
          {shown.action && (
            <Button
              look="quiet"
              onClick={() => {
                dismiss(shown);
                shown.action?.run();
              }}
            >
              {shown.action.label}
            </Button>
          )}
          <IconButton icon={X} label={t("Dismiss", "关闭")} onClick={() => dismiss(shown)} />
        </div>
      ))}
    </div>
  );
}
