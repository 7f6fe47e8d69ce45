import { useEffect, useRef } from "react";
import { useLocation } from "wouter";
import type { Status } from "../../domain/conversation/state.ts";
import { toast } from "../ui/toasts.tsx";
import { t } from "./i18n.ts";
import { useRecent } from "./lists.tsx";
import { store } from "./store.ts";

/** Conversations whose turn ended while the user was elsewhere. */
export const unread = store<ReadonlySet<string>>(new Set());

const NEWS: Partial<Record<Status, string>> = {
  IDLE: t("Finished", "已结束"),
  AWAITING_APPROVAL: t("Needs approval", "需要批准"),
  AWAITING_ANSWER: t("Has a question", "有问题要问"),
};

// Both exist only on localhost and HTTPS. Elsewhere the toast and the mark in the list serve.
const worker = navigator.serviceWorker?.register("/worker.js").catch(() => undefined);
export const canNotify = isSecureContext && "Notification" in globalThis;

/** Browsers allow the question only in answer to a click or a key. */
export function askToNotify(): void {
  if (canNotify && Notification.permission === "default") void Notification.requestPermission();
}

async function notifySystem(title: string, body: string, path: string): Promise<void> {
  if (!canNotify || Notification.permission !== "granted") return;
  await (await worker)?.showNotification(title, { body, tag: path, icon: "/icon-192.png", data: { path } });
}

export function useNotifications(): void {
  const { conversations } = useRecent();
  const [here, navigate] = useLocation();
  const known = useRef(new Map<string, Status>());

  useEffect(() => {
    const open = ({ data }: MessageEvent<{ path: string }>) => navigate(data.path);
    navigator.serviceWorker?.addEventListener("message", open);
    return () => navigator.serviceWorker?.removeEventListener("message", open);
  }, [navigate]);

  useEffect(() => {
    unread.set(new Set([...unread.get()].filter((id) => `/c/${id}` !== here)));
  }, [here]);

  useEffect(() => {
    for (const { id, status, title } of conversations ?? []) {
      const before = known.current.get(id) ?? status;
      known.current.set(id, status);
      const news = NEWS[status];
      if (before === status || !news) continue;
      const [name, path] = [title ?? t("New agent", "新 Agent"), `/c/${id}`];
      if (!document.hasFocus()) notifySystem(name, news, path).catch(() => {});
      if (path === here) continue;
      unread.set(new Set(unread.get()).add(id));
      toast(`${name}: ${news}`, "info", { label: t("Open", "打开"), run: () => navigate(path) });
    }
  }, [conversations, here, navigate]);
}
