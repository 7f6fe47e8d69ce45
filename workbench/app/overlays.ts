import { store } from "./store.ts";

export const overlay = store<"search" | "archived" | "new-agent" | null>(null);

/** On a phone one column shows at a time. */
export const phoneColumn = store<"agents" | "main" | "context">("main");

export const isPhone = (): boolean => matchMedia("(max-width: 800px)").matches;

export const MOD = /Mac|iPhone|iPad/.test(navigator.platform) ? "⌘" : "Ctrl+";
