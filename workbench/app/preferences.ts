import { remembered } from "./store.ts";

export const theme = remembered<"dark" | "light" | "system">("theme", "dark");
export const debugPanel = remembered("debug-panel", false);
export const contextOpen = remembered("context-open", true);
export const contextWidth = remembered("context-width", 420);
export const agentsOpen = remembered("agents-open", true);

export function applyTheme(): void {
  const apply = () => {
    document.documentElement.dataset.theme = theme.get();
  };
  apply();
  theme.subscribe(apply);
}
